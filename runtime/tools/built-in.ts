import { CODE_TOOLS, lookUp, messageOf } from "../core/index.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { callTool } from "./call.js";
import { openContext, type LoadSandboxes, type OpenContext } from "./context.js";
import type { Family, Tool } from "./define.js";
import { FAMILIES } from "./families.js";
import { specOf } from "./parameters.js";
import type { Toolbox, ToolboxOptions } from "./toolbox.js";

export type LoadFamily = () => Promise<{ readonly tools: Family }>;

/** What a program takes of the built-in tools. */
export interface Parts {
  readonly families: Readonly<Record<string, LoadFamily>>;
  readonly sandboxes?: LoadSandboxes;
  /** For a program that names every tool it uses. */
  readonly only?: readonly string[];
}

export function builtInTools({
  families,
  sandboxes,
  only,
}: Parts): (options: ToolboxOptions) => BuiltInTools {
  const loaders = Object.entries(families)
    .flatMap(([family, load]) => (FAMILIES[family]?.tools ?? []).map((name) => [name, load] as const))
    .filter(([name]) => only?.includes(name) ?? true);
  return (options) => new BuiltInTools(new Map(loaders), options, sandboxes);
}

/** Nothing is loaded, probed or started until a tool that needs it is asked for. */
export class BuiltInTools implements Toolbox {
  private readonly ready = new Map<string, Tool>();
  private readonly obstacles = new Map<string, Promise<string | undefined>>();
  /** Tools that a step would not be offered unasked, so that their absence is no news. */
  private readonly namedOnly = new Set<string>();
  private context?: Promise<OpenContext>;

  constructor(
    private readonly loaders: ReadonlyMap<string, LoadFamily>,
    private readonly options: ToolboxOptions,
    private readonly sandboxes?: LoadSandboxes,
  ) {}

  async checkReady(names: readonly string[]): Promise<void> {
    const missing = await this.missingAmong(names);
    if (missing.length > 0)
      throw new Error(
        missing.map(([reason, tools]) => `${tools.join(", ")} cannot work: ${reason}`).join("; "),
      );
  }

  async list(): ReturnType<Toolbox["list"]> {
    const names = [...this.loaders.keys()];
    for (const [reason, tools] of await this.missingAmong(names, true))
      this.options.notify(`Running without ${tools.join(", ")}: ${reason}`);
    const { allowNetwork, sandbox, sandboxConfig } = this.options;
    const isOpen = allowNetwork || sandbox === "none" || Boolean(sandboxConfig?.container);
    return names.flatMap((name) => {
      const tool = this.ready.get(name);
      if (!tool) return [];
      return { ...specOf(name, tool), ...(isOpen && CODE_TOOLS.includes(name) && { isConfined: false }) };
    });
  }

  readonly call: Toolbox["call"] = async (request, signal, caller) => {
    const reason = await this.obstacleTo(request.name);
    const tool = this.ready.get(request.name);
    if (!tool) return { error: `${request.name} cannot work: ${reason}` };
    return await callTool(tool, request, caller, await this.open(), signal);
  };

  async sandboxOf(name: string): Promise<Sandbox | undefined> {
    return (await this.obstacleTo(name)) === undefined ? await (await this.open()).sandbox() : undefined;
  }

  async close(): Promise<void> {
    await (await this.context?.catch(() => undefined))?.close();
  }

  /** Each reason, with the tools that it stops. */
  async missingAmong(
    names: readonly string[],
    isUnasked: boolean = false,
  ): Promise<[reason: string, tools: string[]][]> {
    const reasons = await Promise.all(names.map((name) => this.obstacleTo(name)));
    const missing = new Map<string, string[]>();
    for (const [index, name] of names.entries()) {
      const reason = reasons[index];
      if (reason !== undefined && !(isUnasked && this.namedOnly.has(name)))
        missing.set(reason, [...(missing.get(reason) ?? []), name]);
    }
    return [...missing];
  }

  private obstacleTo(name: string): Promise<string | undefined> {
    const obstacle = this.obstacles.get(name) ?? this.prepare(name).then(() => undefined, messageOf);
    this.obstacles.set(name, obstacle);
    return obstacle;
  }

  private async prepare(name: string): Promise<void> {
    const family: Readonly<Record<string, Tool | undefined>> =
      (await this.loaders.get(name)?.())?.tools ?? {};
    const tool = lookUp(family, name);
    if (!tool) throw new Error("there is no such tool in this program");
    if (tool.onlyWhenNamed) this.namedOnly.add(name);
    const context = await this.open();
    for (const need of tool.needs ?? []) await need.check(context);
    this.ready.set(name, tool);
  }

  private open(): Promise<OpenContext> {
    return (this.context ??= openContext(this.options, this.sandboxes));
  }
}
