import type { Usage, Value } from "../core/index.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import type { Workspace } from "../sandbox/workspace.js";
import type { Caller, ToolboxOptions } from "./toolbox.js";
import type { Arguments, Result, ToolName } from "./types.js";

export type { Arguments, Result, ToolName };

/** What a file of families/ exports as `tools`. Parameters and results take their types from signatures.ts. */
export type Family = { readonly [Name in ToolName]?: Tool<Arguments<Name>, Result<Name>> };

export interface Tool<Given = object, Returned = Value> {
  /** For the model, and for docs/tools.md. */
  readonly description: string;
  /** A few words on each parameter that its name does not explain, with its default. */
  readonly parameters?: { readonly [Name in keyof Given]?: string };
  /** A second call with the same arguments does no harm, and succeeds if the first did. `READ_ONLY_TOOLS` are so already. */
  readonly idempotent?: boolean;
  /** A call that turns on one of these arguments is not idempotent after all. */
  readonly unsafeWith?: readonly string[];
  /** As in `ToolSpec`. */
  readonly isHttp?: true;
  /** The tool is offered only where all of these are met. */
  readonly needs?: readonly Need[];
  /** The arguments are checked already. To fail, throw: the message becomes the call's error. */
  run(given: Given, call: Call): Returned | Promise<Returned>;
}

export interface Need {
  /** For docs/tools.md. */
  readonly label: string;
  /** Throws if the need is not met, saying how to meet it. */
  check(context: Context): void | Promise<void>;
}

/** What all the tools of one run share. */
export interface Context {
  readonly options: ToolboxOptions;
  readonly workspace: Workspace;
  /** The longest that one command in the sandbox may run. */
  readonly commandSeconds: number;
  /** Opened on first use. */
  sandbox(): Promise<Sandbox>;
  /** What `make` returned when it was first passed in this run. */
  once<T>(make: (options: ToolboxOptions) => T): T;
  /** Has `close` called when the run ends, before the sandbox closes. */
  onClose(close: () => void | Promise<void>): void;
}

export interface Call extends Context, Pick<Caller, "modelOverride" | "files" | "idempotencyKey"> {
  /** The arguments that `bind` has set. */
  readonly bound: readonly string[];
  readonly signal: AbortSignal;
  /** The id of the concurrent branch that makes the call. It is empty outside any. */
  readonly branch: string;
  /** The result goes to the program, so nothing in it may be shortened as it is for a model. */
  readonly fullOutput: boolean;
  /** Shows the model a picture along with the result. */
  showImage(bytes: Uint8Array, mimeType: string): void;
  /** Says what a tool of `PAID_TOOLS` has spent. It counts even if the call then fails. */
  charge(usage: Usage | undefined): void;
}
