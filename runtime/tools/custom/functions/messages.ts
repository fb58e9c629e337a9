import type { ToolError, ValueMap } from "../../../core/index.js";
import type { FunctionTool } from "../definitions.js";

// What passes between the run and the thread that holds the user's functions.

/** The `workerData` by which a bundle knows that it was started as that thread. */
export const THREAD_MARK = "spexc:functions";

export type Request =
  | {
      readonly kind: "call";
      readonly id: number;
      readonly name: string;
      readonly passing: FunctionTool["passing"];
      readonly given: ValueMap;
    }
  | { readonly kind: "abort"; readonly id: number }
  | { readonly kind: "exit" };

/** The answer with the id 0 says that the files have loaded. `aborted` shows that the thread is not stuck in a loop. */
export type Answer = { readonly id: number } & (
  | { readonly kind: "result"; readonly json: string }
  | ({ readonly kind: "error" } & ToolError)
  | { readonly kind: "aborted" }
);
