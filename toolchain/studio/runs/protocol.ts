/** What the page and the server say about runs. A run is named by its folder's path from the served one. */

export interface Spend {
  readonly calls: number;
  readonly inputTokens: number;
  readonly outputTokens: number;
  /** Absent if a price is unknown. */
  readonly usd?: number;
}

export interface RunSummary {
  readonly run: string;
  readonly workflow: string;
  /** As `spexc runs` gives it. */
  readonly status: string;
  readonly started: string;
  readonly usage: Spend;
  readonly milliseconds: number;
  readonly message?: string;
  readonly questions: readonly Question[];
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
  /** The programs of this name, the likeliest first. */
  readonly files: readonly string[];
  /** The one that the run is shown in. */
  readonly file?: string;
  /** Why the program cannot account for the whole run. */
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

/** A step, round or block, with the totals of all that is inside it. Rows come in the program's order. */
export interface Row {
  /** Stands in for the name of a step that made no call. */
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

export type StepEvent = {
  readonly line: number;
  readonly ms?: number;
  readonly isReused?: boolean;
  /** It was paid for, and no longer counts. */
  readonly isSetAside?: boolean;
  readonly usage?: Omit<Spend, "calls">;
} & (
  | {
      readonly kind: "model";
      readonly model: string;
      /** The system prompt and the conversation so far, on a step's first request. */
      readonly earlier: readonly NamedValue[];
      readonly sent: readonly NamedValue[];
      readonly reply: string;
      /** The tools that the reply asks for. */
      readonly asks: readonly NamedValue[];
      readonly flaw?: string;
    }
  | {
      readonly kind: "tool";
      readonly tool: string;
      readonly given: string;
      readonly result: string;
      readonly isError: boolean;
    }
  | { readonly kind: "question"; readonly prompt: string; readonly answer?: string }
  | { readonly kind: "failure"; readonly message: string }
);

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

export interface Start {
  readonly file: string;
  /** The run to go on with, or to reuse. A new one, with neither. */
  readonly resume?: string;
  readonly replay?: string;
  readonly inputs?: Readonly<Record<string, string>>;
  /** The flags of `spexc run` that the page offers, such as `budget-usd`. */
  readonly flags?: Readonly<Record<string, string>>;
}
