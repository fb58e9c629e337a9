import type {
  FileValue,
  SandboxConfig,
  Start,
  StepInfo,
  ToolRequest,
  ToolResult,
  ToolSpec,
  ValueMap,
} from "../core/index.js";
import type { Env } from "../files/env.js";
import type { Target } from "../model/model.js";
import type { Mount } from "../sandbox/mounts.js";
import type { Sandbox, SandboxKind } from "../sandbox/sandbox.js";
import type { Touched } from "../sandbox/workspace.js";

/** The tools of one run. */
export interface Toolbox {
  /** None of its tools reads or writes a file, so a run in a shared store needs no disk. */
  readonly needsNoWorkspace?: boolean;
  /** Throws, saying what to install or set, if one of these tools cannot work here. */
  checkReady(names: readonly string[]): Promise<void>;
  /** The tools that can work here, in a stable order. */
  list(): Promise<readonly ToolSpec[]>;
  call(request: ToolRequest, signal: AbortSignal | undefined, caller: Caller): Promise<ToolResult>;
  /** The sandbox that a built-in tool would use, if the tool can work here. */
  sandboxOf?(name: string): Promise<Sandbox | undefined>;
  close(): Promise<void>;
}

/** What a tool is told about the place that calls it. */
export interface Caller {
  readonly step: StepInfo;
  /** The id of the innermost concurrent branch around the step, if there is one. */
  readonly branch?: string;
  /** The result goes to the program, so the tool does not shorten it as it does for a model. */
  readonly fullOutput?: boolean;
  /** From `--model`, for a tool that asks a model. */
  readonly modelOverride?: Target;
  /** Absent in a program that has no file values. */
  readonly files?: CallFiles;
  /** For a tool that sends one. It stays the same when the call is repeated. */
  readonly idempotencyKey?: string;
  /** A secret in the result was echoed by a server, so it is not restored when the result is passed on. */
  readonly masksForGood?: boolean;
  /** Called by a tool that knows every workspace path that it has used. After any other, the whole workspace is scanned. */
  readonly onTouched?: (touched: readonly Touched[]) => void;
}

/** How one call reads and makes file values. */
export interface CallFiles {
  /** The workspace paths at which the call finds the files that it was given. */
  readonly copies: readonly string[];
  /** The arguments with those paths as a program outside the sandbox needs them. */
  onHost(given: ValueMap): ValueMap;
  /** Reads one of those files, or any other in the workspace. */
  open(path: string): Promise<Content>;
  /** Stores the content with the run. */
  keep(content: Content): Promise<FileValue>;
}

export interface Content {
  readonly name: string;
  /** The media type, which may be empty. */
  readonly type: string;
  readonly bytes: Uint8Array;
}

export interface ToolboxOptions {
  /** The host folder that tools see as `/workspace`. */
  readonly workspace: string;
  /** The host folder that sandboxes have as `/tmp`. Without it, they have one that ends with the toolbox. */
  readonly tmp?: string;
  readonly env: Env;
  readonly sandbox?: SandboxKind;
  /** The entry file's `config.sandbox`. */
  readonly sandboxConfig?: SandboxConfig;
  readonly allowNetwork: boolean;
  /** The loopback or private hosts that fetching and the browser may reach, each as `host` or `host:port`. */
  readonly allowedHosts?: readonly string[];
  /** The entry file's folder, where its MCP servers start. The current folder, if absent. */
  readonly sourceFolder?: string;
  /** Where expensive results, such as a KB's index, are cached between runs. */
  readonly cacheFolder?: string;
  readonly mounts?: readonly Mount[];
  /** Host paths, such as journals and `.env` files, that tools must not see even inside a mount or the workspace. */
  readonly secrets?: readonly string[];
  /** Tells the user something, such as why some tools are not offered. */
  notify(message: string): void;
  /** Adds a warning to the run. Absent if several runs share the tools. */
  readonly warn?: (message: string) => void;
}

export function warn(options: Pick<ToolboxOptions, "notify" | "warn">, message: string): void {
  if (options.warn) options.warn(message);
  else options.notify(`warning: ${message}`);
}

export type OpenToolbox = (options: ToolboxOptions) => Toolbox;

export function startWith({ allowNetwork, sandbox, sandboxConfig, mounts = [] }: ToolboxOptions): Start {
  return {
    hasNetwork: allowNetwork || sandbox === "none" || Boolean(sandboxConfig?.container),
    hasMount: mounts.length > 0,
    hasWritableMount: mounts.some(({ isWritable }) => isWritable),
  };
}
