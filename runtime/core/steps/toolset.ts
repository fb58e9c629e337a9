import { isCoveredBy } from "../abilities.js";
import { Interruption, messageOf, StepFailure } from "../errors.js";
import { frameWithin, perform, type StepContext } from "../frame.js";
import type { ToolPurpose, ToolRequest, ToolResult, ToolSpec } from "../host.js";
import type { Send } from "../rules.js";
import { Run } from "../run.js";
import { realToolName } from "../tool-names.js";
import type { FileValue } from "../values/file.js";
import { show } from "../values/print.js";
import type { ValueMap } from "../values/value.js";
import type { ModelOptions, ModuleTool } from "./model-options.js";
import { withFilesFor } from "./tool-files.js";

/** The tools that one step may call. */
export class Toolset {
  /** Becomes `approval` once a call has paused the step, so that no later call overtakes it. */
  purpose: ToolPurpose = "model";
  private readonly tools: readonly ToolSpec[];
  private readonly modules: readonly ModuleTool[];

  constructor(
    private readonly context: StepContext,
    private readonly options: ModelOptions,
    named: readonly string[] | undefined,
    /** The run's tools, whether or not this step may call them. */
    private readonly available: readonly ToolSpec[],
    private readonly files: readonly FileValue[],
  ) {
    const { enabledSubmodules } = context.frame.config;
    this.modules = (options.submodules ?? []).filter(
      ({ spec }) => enabledSubmodules?.includes(spec.name) ?? true,
    );
    this.tools = available.filter(
      ({ name, onlyWhenNamed }) => (named?.includes(name) ?? !onlyWhenNamed) && !this.isModule(name),
    );
  }

  /** What the request advertises. */
  get offered(): readonly ToolSpec[] {
    const exposesModules = this.context.frame.config.exposeSubmodulesAsTools ?? true;
    const specs = exposesModules ? [...this.tools, ...this.modules.map(({ spec }) => spec)] : this.tools;
    const { rules } = this.context;
    return rules ? specs.map((spec) => rules.shown(spec)) : specs;
  }

  isModule(name: string): boolean {
    return this.modules.some(({ spec }) => spec.name === name);
  }

  isReadOnly(name: string): boolean {
    return this.tools.some((tool) => tool.name === this.resolveName(name) && tool.readOnly);
  }

  needsApproval(name: string): boolean {
    const { frame, rules } = this.context;
    const tool = this.resolveName(name);
    return (
      !this.isModule(name) && (isCoveredBy(frame.config.approve ?? [], tool) || rules?.mayAsk(tool) === true)
    );
  }

  has(name: string): boolean {
    return this.isModule(name) || this.tools.some((tool) => tool.name === this.resolveName(name));
  }

  /** `position` is the turn and the call's place in it. A tool that is refused or fails returns an error for the model. */
  async call(
    { name, arguments: given }: ToolRequest,
    position: string,
    isExempt: boolean = false,
  ): Promise<ToolResult> {
    const { context } = this;
    const module = this.modules.find(({ spec }) => spec.name === name);
    if (!module && !isExempt && !this.has(name))
      return { error: `the tool ${name} is not available in this step` };
    const send: Send = async (request, approval) => {
      if (module) {
        const answer = approval && (await perform(context, "tool", position, request, "module", approval));
        return answer && "error" in answer
          ? answer
          : await this.callModule(module, request.arguments, position);
      }
      const whole = globalThis.SPEXC_NO_FILES ? request : withFilesFor(request, this.files);
      return await perform(context, "tool", position, whole, this.purpose, approval);
    };
    const request = module
      ? { name, arguments: given }
      : {
          name: this.resolveName(name),
          arguments: name === "shell_run" ? this.withShellDefaults(given) : given,
        };
    return await (context.rules?.call(context, request, send, module?.spec) ?? send(request));
  }

  /** A real tool takes precedence over an alias of the same name. */
  private resolveName(name: string): string {
    return this.available.some((tool) => tool.name === name) ? name : realToolName(name);
  }

  private async callModule(module: ModuleTool, given: ValueMap, position: string): Promise<ToolResult> {
    const { frame, step, signal, rules } = this.context;
    const run = new Run({ ...frameWithin(frame), signal, rules }, `${step.id}.tool.${position}`, {
      labels: this.context.labels?.follow,
    });
    try {
      return { value: await module.call(run, given) };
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
