/** What the page and the server say about trying one step. */

import * as z from "zod/mini";
import type { ShownRequest } from "../../preview/shown.js";
import type { Spend } from "../runs/protocol.js";

export type { ShownRequest };

/** A step of the unsaved program, and where its variables come from. */
export const SUBJECT = z.object({
  file: z.string(),
  texts: z.record(z.string(), z.string()),
  /** Where it is written, and its id in the graph. */
  step: z.object({ file: z.string(), from: z.int(), to: z.int(), id: z.string() }),
  run: z.optional(z.string()),
  /** The step's id in that run. The first time that it ran, if absent. */
  visit: z.optional(z.string()),
  /** Each replaces the run's value. */
  typed: z.record(z.string(), z.string()),
  /** The step's own, if absent. */
  model: z.optional(z.string()),
});
export type Subject = z.infer<typeof SUBJECT>;

/** The page chooses the `id`. A request that repeats one gets the first one's reply, and calls no model. */
export const TRY = z.extend(SUBJECT, { id: z.string() });
/** `examples` is the path that the step gives for its file of examples. */
export const KEEP = z.extend(TRY, { as: z.enum(["test", "example"]), examples: z.optional(z.string()) });

export interface StepVariable {
  readonly name: string;
  readonly type: string;
  readonly choices?: readonly string[];
  /** What it holds unless something is typed: the run's value, or the one that the program computes. */
  readonly text?: string;
  readonly isMissing: boolean;
}

export interface Preview {
  readonly workflow: string;
  readonly variables: readonly StepVariable[];
  /** The times that the run came to the step. */
  readonly visits: readonly { readonly id: string; readonly label: string }[];
  readonly request?: ShownRequest;
  /** Changes with the step and its values, but not with the model that is tried. Present with `request`. */
  readonly version?: string;
  /** Why there is no request. */
  readonly problem?: string;
  readonly notes: readonly string[];
}

export interface Result {
  /** That of the preview. */
  readonly version: string;
  readonly request: ShownRequest;
  /** Several, if the step had to ask again. */
  readonly replies: readonly string[];
  /** The calls that the model asked for. None was made. */
  readonly calls: readonly { readonly name: string; readonly arguments: string }[];
  /** Absent unless the step finished. `type` is absent for a step with no `output`. */
  readonly value?: { readonly text: string; readonly type?: string };
  readonly error?: string;
  readonly warnings: readonly string[];
  readonly spend: Spend;
  readonly milliseconds: number;
}

/** The edit that keeps a result. The page makes it. */
export type Keeping = { readonly masked: readonly string[] } & (
  | { readonly kind: "row"; readonly row: unknown }
  | { readonly kind: "text"; readonly file: string; readonly was: string; readonly text: string }
);
