import { REQUEST_LIMITS } from "../../../runtime/model/models.js";
import type { CustomTool } from "../../../runtime/tools/custom/definitions.js";
import { FAMILIES } from "../../../runtime/tools/families.js";
import type { Span } from "../../1-parse/source.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { digestOf } from "../../support/digest.js";

/** The names by which a program's files know its own tools. */
export class ToolTable {
  /** False if a mistake hides some of the tools. An unknown name may then be one of them, and raises no second error. */
  isComplete = true;
  private readonly entries = new Map<string, { tool: CustomTool; span: Span }>();
  /** Built-in names that a server uses too, each with the name that the server's tool gets instead. */
  private readonly serverAliases = new Map<string, string>();
  private readonly servers = new Map<string, readonly string[]>();

  get names(): string[] {
    return [...this.entries.keys()];
  }

  find(name: string): CustomTool | undefined {
    return this.entries.get(name)?.tool;
  }

  spanOf(name: string): Span | undefined {
    return this.entries.get(name)?.span;
  }

  /** The names of a server's tools. */
  ofServer(server: string): readonly string[] {
    return this.servers.get(server) ?? [];
  }

  addServer(server: string, tools: readonly CustomTool[]): void {
    this.servers.set(server, [...this.ofServer(server), ...tools.map(({ spec }) => spec.name)]);
  }

  serverAliasOf(builtIn: string): string | undefined {
    return this.serverAliases.get(builtIn);
  }

  /** Workflows may call the tool by its `written` name as well as by the one that models see. */
  add(tool: CustomTool, written: string, span: Span, report: Report): boolean {
    const names = isReserved(written) ? [tool.spec.name] : [written, tool.spec.name];
    const taken = names.find((name) => this.entries.has(name));
    const other = taken === undefined ? undefined : this.entries.get(taken);
    if (other || isReserved(tool.spec.name)) {
      const owner = other ? "another of the program's tools" : "a built-in tool";
      report("tool-conflict", span, `The name \`${taken ?? tool.spec.name}\` is taken by ${owner}.`, {
        help: "Rename a function, or give a server a `prefix` or a shorter list of `tools`. What one file declares, all the files of a program can use.",
        related: other && [{ span: other.span, message: "the other one" }],
      });
      return false;
    }
    for (const name of names) this.entries.set(name, { tool, span });
    if (isReserved(written)) this.serverAliases.set(written, tool.spec.name);
    return true;
  }
}

/** The name that a model sees for a server's tool: its own, unless a built-in tool has it or providers refuse it. */
export function offeredName(server: string, written: string): string {
  return providerSafe(isReserved(written) ? `${server}_${written}` : written);
}

/** The digest depends on this name alone, so a tool keeps its alias when others are added or removed. */
export function providerSafe(name: string): string {
  return REQUEST_LIMITS.toolName.test(name)
    ? name
    : `${name.replace(/[^\w-]/g, "_").slice(0, 55)}_${digestOf(name)}`;
}

/** An alias such as `web_search` is not, nor is an opt-in tool: a tool with that name replaces it. */
function isReserved(name: string): boolean {
  return Object.values(FAMILIES).some(
    ({ tools, isOptIn }) => !isOptIn && tools.some((tool) => tool === name),
  );
}
