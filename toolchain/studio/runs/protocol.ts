/** What the page and the server say about runs. A run is named by its folder's path from the served one. */

import * as z from "zod/mini";
import type { Usage } from "../../../runtime/core/index.js";

export interface Spend extends Usage {
  readonly calls: number;
}

export interface RunSummary {
  readonly run: string;
  readonly workflow: string;
  /** As `spexc runs` prints it. */
  readonly status: string;
  readonly started: string;
  readonly usage: Spend;
  readonly milliseconds: number;
  readonly message?: string;
  readonly questions: readonly Question[];
  /** Each completes "Step 2 waits". */
  readonly waits?: readonly { readonly step: string; readonly text: string; readonly until?: string }[];
  readonly isReplay?: boolean;
}

export interface Question {
  readonly id: string;
  readonly prompt: string;
  /** An `input` has none, and takes any text. */
  readonly choices?: readonly string[];
}

export interface RunDetail extends RunSummary {
  /** Changes with anything here. */
  readonly version: string;
  /** The programs of this name, the most likely first. */
  readonly files: readonly string[];
  /** The one that the run is shown in. */
  readonly file?: string;
  /** Why the program does not match the run. */
  readonly mismatch?: string;
  /** This studio is running it, and so can stop it. */
  readonly isOwn: boolean;
  readonly isScripted: boolean;
  readonly inputs: readonly NamedValue[];
  readonly result?: string;
  readonly notices: readonly string[];
  readonly rows: readonly Row[];
}

export type StepStatus = "running" | "paused" | "failed" | "done" | "replayed";

/** A step, iteration or block, with the totals of all that is inside it. Rows come in the program's order. */
export interface Row {
  /** Shown instead of the name of a step that made no call. */
  readonly kind?: string;
  readonly id: string;
  readonly name?: string;
  readonly depth: number;
  readonly status: StepStatus;
  /** In the run's own milliseconds. A step that made no call has neither. */
  readonly start?: number;
  readonly end?: number;
  readonly spend?: Spend;
}

export interface NamedValue {
  readonly name: string;
  readonly text: string;
}

export interface StepDetail {
  readonly events: readonly StepEvent[];
  /** Absent while they are not known. */
  readonly reads?: readonly NamedValue[];
  readonly sets?: readonly NamedValue[];
  /** A prompt that has no reply in the journal. */
  readonly pending?: string;
  /** The reply so far. */
  readonly streaming?: string;
}

export interface Passage {
  readonly label: string;
  readonly text: string;
  /** Selects its style. */
  readonly kind?: "reply" | "data" | "error";
}

/** One request of a step with its result, or a failure that the run continued after. */
export interface StepEvent {
  readonly kind: "model" | "tool" | "question" | "failure";
  readonly line: number;
  /** The model, the tool or the person that was asked. */
  readonly title?: string;
  /** The system prompt and the conversation so far, on a step's first request. */
  readonly earlier?: readonly Passage[];
  readonly passages?: readonly Passage[];
  /** The failure's message, or why a reply could not be used. */
  readonly warning?: string;
  readonly usage?: Usage;
  readonly ms?: number;
  readonly isReused?: boolean;
  /** It was paid for, and then discarded. */
  readonly isSetAside?: boolean;
}

export interface Difference {
  readonly id: string;
  readonly name?: string;
  readonly change: "same" | "request" | "result" | "removed" | "added";
  readonly before?: Spend;
  readonly after?: Spend;
}

export interface Input {
  readonly name: string;
  readonly type: string;
  readonly isRequired: boolean;
  readonly default?: string;
  readonly choices?: readonly string[];
}

/** The flags of `spexc run` that the page offers. */
const FLAGS = z.enum(["model", "replies", "budget-usd", "budget-tokens", "budget-calls", "budget-time"]);

/** Starts a new run, unless it names one to resume or replay. */
export const START = z.object({
  file: z.string(),
  resume: z.optional(z.string()),
  replay: z.optional(z.string()),
  inputs: z.optional(z.record(z.string(), z.string())),
  flags: z.optional(z.partialRecord(FLAGS, z.string())),
});
export type Start = z.infer<typeof START>;
