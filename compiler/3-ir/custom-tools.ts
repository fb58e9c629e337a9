import type { CustomTool, FunctionTool, LockedServer } from "../../runtime/tools/custom/definitions.js";
import type { Span } from "../1-parse/source.js";
import { BUILT_IN_TOOLS } from "./tools.js";
import type { LabelTags } from "./trust.js";
import type { Program } from "./workflow.js";

/** What the files of one program declare under `mcp_servers` and `tools`. A run has one toolbox, so they share it all. */
export interface CustomTools {
  readonly servers: readonly DeclaredServer[];
  readonly files: readonly FunctionFile[];
  /** What the tools are read from, valid or not: lock files, files of functions, and the user's code that those import. */
  readonly paths: readonly string[];
}

export interface DeclaredServer {
  readonly server: LockedServer;
  readonly span: Span;
}

export interface FunctionFile {
  readonly path: string;
  /** Where a workflow names the file. */
  readonly span: Span;
  readonly tools: readonly FunctionTool[];
  /** Where the file defines each tool, by the tool's name. */
  readonly definitions: ReadonlyMap<string, Span>;
  readonly tags: ReadonlyMap<string, LabelTags>;
}

export const NO_CUSTOM_TOOLS: CustomTools = { servers: [], files: [], paths: [] };

/** The servers' tools, and then the functions. */
export function declaredTools({ servers, files }: CustomTools): CustomTool[] {
  return [...servers.map(({ server }) => server), ...files].flatMap(
    ({ tools }): readonly CustomTool[] => tools,
  );
}

export function customNamesIn({ customTools }: Program): string[] {
  return declaredTools(customTools).map(({ spec }) => spec.name);
}

/** The names of all the tools that a program has. */
export function toolsIn(program: Program): string[] {
  return [...new Set([...BUILT_IN_TOOLS, ...customNamesIn(program)])];
}
