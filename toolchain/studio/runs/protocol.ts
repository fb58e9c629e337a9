/** What the page and the server say about runs. A run is named by its folder's path from the served one, or by its key in a store. */

import * as z from "zod/mini";
import type { Usage } from "../../../runtime/core/index.js";
import type { ModuleCall } from "../protocol.js";

export interface Spend extends Usage {
  readonly calls: number;
}

export interface ListedRun {
  readonly run: string;
  readonly workflow: string;
  /** As `spexc runs` prints it, or else `waiting` or `cancelled`. */
  readonly status: string;
  readonly started: string;
  /** Its inputs, on one line. */
  readonly label: string;
  readonly usage: Spend;
  readonly milliseconds: number;
  readonly isReplay?: boolean;
}

export interface RunSummary extends ListedRun {
  readonly message?: string;
  readonly questions: readonly Question[];
  /** Each completes "Step 2 waits". */
  readonly waits: readonly { readonly step: string; readonly text: string; readonly until?: string }[];
  readonly isOverBudget?: boolean;
  /** What advances the run, unless the studio may. */
  readonly owner?: "process" | "server" | "chatbot";
}

export interface RunList {
  /** The newest of those that match. */
  readonly runs: readonly ListedRun[];
  readonly matching: number;
  readonly total: number;
  /** How many of the total have not been read yet, and so cannot match. */
  readonly unread: number;
  readonly workflows: readonly string[];
  readonly statuses: readonly string[];
  /** The size of the inbox. */
  readonly waiting: number;
}

/** A question, or with none a spent budget. */
export interface InboxItem extends ListedRun, Pick<RunSummary, "message"> {
  readonly question?: Question;
}

export interface Inbox {
  /** Those of the oldest runs. */
  readonly items: readonly InboxItem[];
  readonly total: number;
  readonly unread: number;
}

export interface Question {
  readonly id: string;
  /** No other question of the run has it, not even this one asked again. */
  readonly version: string;
  /** Without the arguments of the call that it is about. */
  readonly prompt: string;
  readonly arguments?: readonly NamedValue[];
  /** An `input` has none, and takes any text. */
  readonly choices?: readonly string[];
  readonly default?: string;
  readonly until?: string;
  /** Where to answer it, if the studio cannot. */
  readonly elsewhere?: string;
}

/** The program that a run ran. Files are named from the entry file's folder. */
export interface RunProgram {
  /** Changes with anything here. */
  readonly key: string;
  readonly entry: string;
  readonly texts: Readonly<Record<string, string>>;
  readonly calls: readonly ModuleCall[];
}

export interface RunDetail extends RunSummary {
  /** Changes with anything here. */
  readonly version: string;
  /** Changes when the journal does. */
  readonly revision: string;
  /** The files that might resume or replay it, the most likely first. */
  readonly files: readonly string[];
  readonly program?: RunProgram;
  /** The first of `files` is no longer that program. */
  readonly isEdited?: boolean;
  /** Its program is being looked for, or its variables worked out. */
  readonly isTracing: boolean;
  /** Why some or all of its variables are unknown. */
  readonly unknown?: string;
  /** The step that ended the run, if that is known. */
  readonly failedStep?: string;
  /** This studio is running it, and so can stop it. */
  readonly isOwn: boolean;
  readonly isScripted: boolean;
  readonly inputs: readonly NamedValue[];
  readonly result?: NamedValue;
  readonly notices: readonly string[];
  readonly rows: readonly Row[];
}

/** A step is `recovered` if the run went on after a failure in it, and `stopped` if a failure elsewhere cut it short. */
export type StepStatus = "running" | "paused" | "failed" | "recovered" | "stopped" | "done" | "replayed";

/** A step, iteration or block, with the totals of all that is inside it. Rows come in the program's order. */
export interface Row {
  /** Shown instead of the name of a step that made no call. */
  readonly kind?: string;
  readonly id: string;
  readonly name?: string;
  readonly depth: number;
  readonly status: StepStatus;
  /** Present on the step itself that failed, and not on those around it. */
  readonly error?: string;
  /** The item of the iteration that begins with this row. */
  readonly item?: string;
  /** Of a loop. `failed` counts the iterations with any failure in them. */
  readonly iterations?: { readonly begun: number; readonly failed: number; readonly total?: number };
  /** In the run's own milliseconds. A step that made no call has neither. */
  readonly start?: number;
  readonly end?: number;
  readonly spend?: Spend;
}

/** A file of the run, by the id of its content, or an image that is in the journal itself, as a data URL. */
export interface Attachment {
  readonly name: string;
  readonly type: string;
  readonly id?: string;
  readonly url?: string;
}

export interface NamedValue {
  readonly name: string;
  readonly text: string;
  readonly files?: readonly Attachment[];
}

export interface StepDetail {
  readonly events: readonly StepEvent[];
  /** Absent while they are not known. */
  readonly reads?: readonly NamedValue[];
  readonly sets?: readonly NamedValue[];
  /** A request that has no result in the journal. */
  readonly pending?: Passage;
  /** As the run's program has it. Absent unless it is written in the step itself. */
  readonly instruction?: { readonly file: string; readonly text: string };
  /** The reply so far. */
  readonly streaming?: string;
}

export interface Passage {
  readonly label: string;
  readonly text: string;
  /** Selects its style. */
  readonly kind?: "reply" | "data" | "error";
  readonly files?: readonly Attachment[];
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

/** A step of either run, or the same step of both. */
export interface Difference {
  /** The later run's, or else the earlier one's after a `-`. */
  readonly id: string;
  readonly name?: string;
  readonly change: "same" | "request" | "result" | "removed" | "added";
  readonly before?: { readonly step: string; readonly spend: Spend };
  readonly after?: Difference["before"];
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
  resume: z.optional(z.object({ run: z.string(), revision: z.string() })),
  replay: z.optional(z.string()),
  inputs: z.optional(z.record(z.string(), z.string())),
  flags: z.optional(z.partialRecord(FLAGS, z.string())),
});
export type Start = z.infer<typeof START>;

export const ANSWER = z.object({ run: z.string(), version: z.string(), text: z.string() });
export type Answer = z.infer<typeof ANSWER>;

/** Gives a step of the run the instruction `text` in `file`'s program, and replays the run. `was` is the one that it had. */
export const EDIT = z.object({
  run: z.string(),
  file: z.string(),
  step: z.string(),
  was: z.string(),
  text: z.string(),
});
export type InstructionEdit = z.infer<typeof EDIT>;
