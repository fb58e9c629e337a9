import { CODE_TOOLS, messageOf, obtain } from "../core/index.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import type { Touched } from "../sandbox/workspace.js";
import { untilAborted } from "./abort.js";
import { callTool } from "./call.js";
import { openContext, type LoadSandboxes, type OpenContext } from "./context.js";
import type { Family, Tool } from "./define.js";
import { FAMILIES } from "./families.js";
import { specOf } from "./parameters.js";
import { NAMED_ONLY_TOOLS } from "./signatures.js";
import { startWith, type Toolbox, type ToolboxOptions } from "./toolbox.js";

export type FamilyModule = { readonly tools: Family };
type LoadFamily = () => Promise<FamilyModule>;

/** What a program takes of the built-in tools. */
interface Parts {
  readonly families: Readonly<Record<string, LoadFamily>>;
  readonly sandboxes?: LoadSandboxes;
  /** For a program that names every tool it uses. */
  readonly only?: readonly string[];
}

/** `problem` is why the tool cannot work here. */
type Status = { name: string } & ({ tool: Tool; problem?: undefined } | { tool?: Tool; problem: string });

export function builtInTools(parts: Parts): (options: ToolboxOptions) => BuiltInTools {
  return (options) => new BuiltInTools(parts, options);
}

/** Nothing is loaded, probed or started until a tool that needs it is asked for. */
export class BuiltInTools implements Toolbox {
  readonly needsNoWorkspace: boolean = true;
  private readonly loaders = new Map<string, LoadFamily>();
  private readonly startsProcesses = new Set<string>();
  private readonly statuses = new Map<string, Promise<Status>>();
  private context?: Promise<OpenContext>;

  constructor(
    private readonly parts: Parts,
    private readonly options: ToolboxOptions,
  ) {
    for (const [family, load] of Object.entries(parts.families))
      for (const name of FAMILIES[family]?.tools ?? [])
        if (parts.only?.includes(name) ?? true) {
          this.loaders.set(name, load);
          if (!FAMILIES[family]?.usesNoFiles) this.needsNoWorkspace = false;
          if (FAMILIES[family]?.usesSandbox) this.startsProcesses.add(name);
        }
  }

  async checkReady(names: readonly string[]): Promise<void> {
    const missing = await this.missingAmong(names);
    const messages = missing.map(([problem, tools]) => `${tools.join(", ")} cannot work: ${problem}`);
    if (messages.length > 0) throw new Error(messages.join("; "));
  }

  async list(): ReturnType<Toolbox["list"]> {
    const statuses = await Promise.all([...this.loaders.keys()].map(this.statusOf));
    const offered = statuses.map(({ name }) => name).filter((name) => !NAMED_ONLY_TOOLS.has(name));
    for (const [problem, tools] of await this.missingAmong(offered))
      this.options.notify(`Running without ${tools.join(", ")}: ${problem}`);
    const isOpen = startWith(this.options).hasNetwork;
    return statuses.flatMap(({ name, tool, problem }) => {
      if (problem !== undefined) return [];
      return { ...specOf(name, tool), ...(isOpen && CODE_TOOLS.includes(name) && { isConfined: false }) };
    });
  }

  readonly call: Toolbox["call"] = async (request, outer, caller) => {
    const { tool, problem } = await this.statusOf(request.name);
    if (problem !== undefined) return { error: `${request.name} cannot work: ${problem}` };
    const context = await this.open();
    const touched: Touched[] = [];
    const workspace = context.workspace.watched((each) => touched.push(each));
    const result = await untilAborted(outer, (signal) =>
      callTool(tool, request, caller, { ...context, workspace }, signal),
    );
    if (!this.startsProcesses.has(request.name)) caller.onTouched?.(touched);
    return result;
  };

  async sandboxOf(name: string): Promise<Sandbox | undefined> {
    const { problem } = await this.statusOf(name);
    return problem === undefined ? await (await this.open()).sandbox() : undefined;
  }

  async close(): Promise<void> {
    await (await this.context?.catch(() => undefined))?.close();
  }

  /** Each problem, with the tools that it stops. */
  async missingAmong(names: readonly string[]): Promise<[problem: string, tools: string[]][]> {
    const missing = new Map<string, string[]>();
    for (const { name, problem } of await Promise.all(names.map(this.statusOf)))
      if (problem !== undefined) obtain(missing, problem, () => []).push(name);
    return [...missing];
  }

  private readonly statusOf = (name: string): Promise<Status> =>
    obtain(this.statuses, name, async () => {
      let tool: Tool | undefined;
      try {
        const family: Partial<Record<string, Tool>> | undefined = (await this.loaders.get(name)?.())?.tools;
        tool = family?.[name];
        if (!tool) return { name, problem: "there is no such tool in this program" };
        const context = await this.open();
        for (const need of tool.needs ?? []) await need.check(context);
        return { name, tool };
      } catch (error) {
        return { name, tool, problem: messageOf(error) };
      }
    });

  private open(): Promise<OpenContext> {
    return (this.context ??= openContext(this.options, this.parts.sandboxes));
  }
}
