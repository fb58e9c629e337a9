import { isCoveredBy } from "../abilities.js";
import { Interruption, messageOf, StepFailure } from "../errors.js";
import { perform, toolboxOf, type StepContext } from "../frame.js";
import type { ToolPurpose, ToolRequest, ToolResult, ToolSpec } from "../host.js";
import type { Run } from "../run.js";
import { realToolName } from "../tool-names.js";
import { show } from "../values/print.js";
import type { Value, ValueMap } from "../values/value.js";
import type { ModelOptions, ModuleTool } from "./model-options.js";

type ToolOptions = Pick<ModelOptions<Value>, "tools" | "submodules" | "codePath" | "condaEnvName">;

/** The tools that one step may call. */
export class Toolset {
  /** Becomes `approval` once a call has paused the step, so that no later call overtakes it. */
  purpose: ToolPurpose = "model";

  private constructor(
    private readonly context: StepContext,
    private readonly options: ToolOptions,
    private readonly scopeAt: (id: string) => Run,
    private readonly tools: readonly ToolSpec[],
    private readonly modules: readonly ModuleTool[],
    /** The run's tools, whether or not this step may call them. */
    private readonly available: readonly ToolSpec[],
  ) {}

  static async for(
    context: StepContext,
    options: ToolOptions,
    scopeAt: (id: string) => Run,
  ): Promise<Toolset> {
    const { enabledTools, enabledSubmodules } = context.frame.config;
    const named = intersection(enabledTools, options.tools);
    const available = named?.length === 0 ? [] : await toolboxOf(context.frame);
    const modules = (options.submodules ?? []).filter(
      ({ spec }) => enabledSubmodules?.includes(spec.name) ?? true,
    );
    const tools = available
      .filter(({ name, onlyWhenNamed }) => named?.includes(name) ?? !onlyWhenNamed)
      .filter(({ name }) => !modules.some(({ spec }) => spec.name === name));
    return new Toolset(context, options, scopeAt, tools, modules, available);
  }

  /** What the request advertises. */
  get offered(): readonly ToolSpec[] {
    const exposesModules = this.context.frame.config.exposeSubmodulesAsTools ?? true;
    return exposesModules ? [...this.tools, ...this.modules.map(({ spec }) => spec)] : this.tools;
  }

  isModule(name: string): boolean {
    return this.modules.some(({ spec }) => spec.name === name);
  }

  isReadOnly(name: string): boolean {
    return this.tools.some((tool) => tool.name === this.resolveName(name) && tool.readOnly);
  }

  needsApproval(name: string): boolean {
    return (
      !this.isModule(name) && isCoveredBy(this.context.frame.config.approve ?? [], this.resolveName(name))
    );
  }

  has(name: string): boolean {
    return this.isModule(name) || this.tools.some((tool) => tool.name === this.resolveName(name));
  }

  /** `position` is the turn and the call's place in it. A tool that is refused or fails gives the model an error. */
  async call(
    { name, arguments: given }: ToolRequest,
    position: string,
    isExempt: boolean = false,
  ): Promise<ToolResult> {
    const module = this.modules.find(({ spec }) => spec.name === name);
    if (module) return await this.callModule(module, given, position);
    if (!isExempt && !this.has(name)) return { error: `the tool ${name} is not available in this step` };
    const request = {
      name: this.resolveName(name),
      arguments: name === "shell_run" ? this.withShellDefaults(given) : given,
    };
    return await perform(this.context, "tool", position, request, this.purpose);
  }

  /** A real tool takes precedence over an alias of the same name. */
  private resolveName(name: string): string {
    return this.available.some((tool) => tool.name === name) ? name : realToolName(name);
  }

  private async callModule(module: ModuleTool, given: ValueMap, position: string): Promise<ToolResult> {
    try {
      return { value: await module.call(this.scopeAt(`${this.context.step.id}.tool.${position}`), given) };
    } catch (error) {
      // The model can fix only wrong arguments. A failure inside the module fails the step.
      if (error instanceof StepFailure || error instanceof Interruption) throw error;
      return { error: messageOf(error) };
    }
  }

  private withShellDefaults(given: ValueMap): ValueMap {
    const { codePath, condaEnvName } = this.options;
    // Models often write null for an argument that they leave out.
    return {
      ...given,
      ...(codePath ? { cwd: given["cwd"] ?? show(codePath) } : {}),
      ...(condaEnvName ? { conda_env: given["conda_env"] ?? show(condaEnvName) } : {}),
    };
  }
}

/** A missing list restricts nothing. */
export function intersection(
  left?: readonly string[],
  right?: readonly string[],
): readonly string[] | undefined {
  return left && right ? left.filter((name) => right.includes(name)) : (left ?? right);
}
