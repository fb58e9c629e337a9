import type { Label, SourceText } from "../labels/label.js";
import type { StoredMessage } from "../stored-messages.js";
import { isSame } from "../values/compare.js";
import type { Value, ValueMap } from "../values/value.js";
import type { Outline } from "./definition.js";
import { redactOldValue, shownText } from "./redaction.js";

/** Older lines are forgotten. The journals of their turns still have them. */
export const MAX_LINES = 200;
const MAX_CALLS = 100;

export type Outcome = "success" | "error";

export type Line =
  /** Models and people see `redacted`, which lacks the values that have been cleared since. */
  | { role: "user"; text: string; redacted?: string }
  /** A line `isWritten` by a model, or else scripted. */
  | { role: "bot"; text: string; redacted?: string; isWritten?: true }
  /** An LLM agent's calls and their results, which only it sees. */
  | { role: "tools"; agent: string; messages: readonly StoredMessage[] };

/** A line as people read it. A `person` is one to whom the conversation was handed over. */
export type SpokenLine = { role: "user" | "bot" | "person"; text: string };

export function spokenLines(transcript: readonly Line[]): SpokenLine[] {
  return transcript.flatMap((line) =>
    line.role === "tools" ? [] : { role: line.role, text: shownText(line) },
  );
}

export interface HandOver {
  readonly reason: string;
  /** What was said before it, and since. */
  readonly transcript: readonly SpokenLine[];
}

/** A call of a function with side effects. It has only a name if no more is known of it. */
export interface RecordedCall {
  name: string;
  /** As JSON. */
  arguments?: string;
  outcome?: Outcome;
}

/** A call of a workflow that waits, with the flows that go on when it has ended. */
export interface BackgroundCall {
  readonly id: string;
  readonly name: string;
  readonly values: ValueMap;
  /** For each argument that may have a label, the cells that it is made of. */
  readonly from?: Readonly<Record<string, readonly string[]>>;
  readonly stack: readonly Activation[];
  /** How many of those, from the outermost, went on meanwhile. */
  readonly base: number;
  /** The args that the user gave them, which a later message may have overwritten. */
  readonly given: ChatState["args"];
  readonly outlines: ChatState["outlines"];
}

/** One active agent. */
export interface Activation {
  agent: string;
  /** The state of its script that comes next, or null if no script is running. */
  state: string | null;
  /** Only spexc 0.1.0 stored this, in place of the script's outline. */
  shape?: string | null;
  /** The calls that its steps, and the agents that they called, have made. */
  calls?: readonly RecordedCall[];
  /** The calls that it made before the program changed, and may reach again. */
  skips?: readonly RecordedCall[];
  /** The subflows that were called and have not returned, innermost last. */
  subflows: readonly { name: string; returnTo: string }[];
  tries: readonly (readonly [counter: string, count: number])[];
  /** The call that it has just made, and is to be set aside for. */
  awaits?: Omit<BackgroundCall, "stack" | "base" | "given" | "outlines">;
  /** Whether it is waiting at a `user` step. */
  isWaiting: boolean;
  /** What it said before it waited. */
  question?: readonly string[];
  /** Those lines that only led up to it, and are not repeated. */
  intro?: readonly string[];
  /** Only the first agent of a task has them. They are absent if the program has changed since it began. */
  marks?: readonly Mark[];
  /** The agents' cells that the task's steps have set, such as who has signed in. Only its first agent has them. */
  sets?: readonly string[];
}

/** A state that was the first to read some values, and what has happened since it began. */
export interface Mark {
  readonly stack: readonly Pick<Activation, "agent" | "state" | "subflows">[];
  /** The message that the state ran on, and the intents that were decided for it. */
  readonly message: string;
  readonly holds: readonly (readonly [wording: string, holds: boolean])[];
  readonly used: readonly (readonly [cell: string, value: Value])[];
  /** What the cells that steps have set held before. */
  readonly undo: readonly (readonly [cell: string, value: Value, label: StoredLabel])[];
  readonly calls: readonly RecordedCall[];
  /** A yes or no has no `message`. */
  readonly answers: readonly { readonly question: readonly string[]; readonly message: string | null }[];
}

/** A task that waits while another has the conversation. */
export interface PausedTask {
  readonly agent: string;
  /** The ensemble that it resumes in, or null outside any. Without it, it resumes only if the user asks for it. */
  readonly ensemble?: string | null;
  /** Empty if it has not begun, and then `data` has the values for its args. */
  readonly stack: readonly Activation[];
  readonly data?: Value;
  /** The values of its `sets` when it was paused. */
  readonly args?: ChatState["args"];
  /** The turn in which it was paused. */
  readonly turn: number;
}

/** The user's language, if it is not that of the scripted lines. */
export interface Language {
  readonly code: string;
  /** The latest lines, each with its translation. Both have `{1}`, `{2}` and so on for their values. */
  readonly lines: readonly (readonly [string, string])[];
  /** Translating has changed nothing. */
  readonly isOwn?: boolean;
}

export type StoredLabel = Pick<Label, "untrusted" | "private">;

export interface StoredLabels {
  readonly cells: readonly (readonly [string, StoredLabel])[];
  /** The latest results of functions, in which an address may stand. */
  readonly results: readonly SourceText[];
}

/** A conversation between two turns, as plain data. */
export interface ChatState {
  format: 1;
  turns: number;
  transcript: readonly Line[];
  /** By `owner.name`. */
  args: readonly (readonly [string, Value])[];
  outcomes: readonly (readonly [string, Outcome])[];
  stack: readonly Activation[];
  /** The first resumes first. */
  paused?: readonly PausedTask[];
  /** Only spexc 0.1.0 stored these: flows that the user left. */
  parked?: readonly Activation[];
  /** The cells whose values came from the user, each with the message that gave it. */
  given?: readonly (readonly [string, string])[];
  language?: Language;
  /** The ensembles whose opening script has run. */
  opened: readonly string[];
  /** How many messages in a row each agent's fallback has answered. */
  misses: readonly (readonly [string, number])[];
  /** The member that an ensemble last chose. */
  lastMember: string | null;
  /** The seconds of silence that timers have handled. */
  silence: number;
  /** The scripts that `stack` and `paused` refer to, by agent. spexc 0.1.0 stored none. */
  outlines?: Readonly<Record<string, Outline>>;
  /** Absent if the program follows no labels. */
  labels?: StoredLabels;
  /** Present while a person has the conversation. */
  handOver?: HandOver;
  /** The seconds for which that person had been silent when `silence` began. */
  waited?: number;
  /** The person has not been sent the latest message yet. */
  isUnsent?: boolean;
  /** The agents under which a function with side effects has run. */
  acted?: readonly string[];
  background?: readonly BackgroundCall[];
  /** Whose conversation it is, if the host has verified that. */
  user?: string;
  /** The cells that have been read from that user's memory. */
  recalled?: readonly string[];
}

/** A conversation during a turn. Two memories made from one state share no mutable data. */
export class Memory {
  turns: number;
  transcript: Line[];
  readonly args: Map<string, Value>;
  readonly outcomes: Map<string, Outcome>;
  stack: Activation[];
  paused: readonly PausedTask[];
  readonly given: Map<string, string>;
  language: Language | undefined;
  readonly opened: Set<string>;
  readonly misses: Map<string, number>;
  lastMember: string | null;
  silence: number;
  labels: StoredLabels | undefined;
  handOver: HandOver | undefined;
  waited: number;
  isUnsent: boolean;
  readonly acted: Set<string>;
  background: readonly BackgroundCall[];
  user: string | null;
  recalled: readonly string[];

  constructor(state?: ChatState) {
    if (state && state.format !== 1)
      throw new Error("the conversation was stored by a later version of spexc");
    this.turns = state?.turns ?? 0;
    this.transcript = [...(state?.transcript ?? [])];
    this.args = new Map(state?.args);
    this.outcomes = new Map(state?.outcomes);
    this.stack = copies(state?.stack ?? []);
    this.paused =
      state?.paused ??
      copies(state?.parked ?? []).map((each) => ({ agent: each.agent, stack: [each], turn: 0 }));
    this.given = new Map(state?.given);
    this.language = state?.language;
    this.opened = new Set(state?.opened);
    this.misses = new Map(state?.misses);
    this.lastMember = state?.lastMember ?? null;
    this.silence = state?.silence ?? 0;
    this.labels = state?.labels;
    this.handOver = state?.handOver;
    this.waited = state?.waited ?? 0;
    this.isUnsent = state?.isUnsent ?? false;
    this.acted = new Set(state?.acted);
    this.background = state?.background ?? [];
    this.user = state?.user ?? null;
    this.recalled = state?.recalled ?? [];
  }

  get state(): ChatState {
    return {
      format: 1,
      turns: this.turns,
      transcript: this.transcript.slice(-MAX_LINES),
      args: [...this.args],
      outcomes: [...this.outcomes],
      stack: copies(this.stack),
      paused: this.paused,
      given: [...this.given],
      ...(this.language && { language: this.language }),
      opened: [...this.opened],
      misses: [...this.misses],
      lastMember: this.lastMember,
      silence: this.silence,
      ...(this.labels && { labels: this.labels }),
      ...(this.handOver && { handOver: this.handOver, waited: this.waited, isUnsent: this.isUnsent }),
      ...(this.acted.size > 0 && { acted: [...this.acted] }),
      ...(this.background.length > 0 && { background: this.background }),
      ...(this.user !== null && { user: this.user, recalled: this.recalled }),
    };
  }

  get lastMessage(): string {
    const line = this.transcript.findLast(({ role }) => role === "user");
    return line?.role === "user" ? line.text : "";
  }

  /** The next message starts `main` again. Args are kept. */
  startOver(): void {
    this.stack = [];
    this.paused = [];
    this.opened.clear();
    this.misses.clear();
    this.lastMember = null;
  }

  /** No model sees what was said before a close. */
  forgetConversation(): void {
    this.transcript = [];
    this.acted.clear();
    for (const cell of this.given.keys()) this.given.set(cell, "");
  }

  recordCall(call: RecordedCall): void {
    for (const activation of this.stack) {
      if (call.outcome !== "error") this.acted.add(activation.agent);
      if (activation.state === null) continue;
      activation.calls = [...(activation.calls ?? []), { ...call }].slice(-MAX_CALLS);
      activation.marks &&= activation.marks.map((mark) => ({ ...mark, calls: [...mark.calls, call] }));
    }
  }

  /** Call it before a cell is set. */
  noteSet(cell: string, value: Value): void {
    if (isSame(this.args.get(cell) ?? null, value)) return;
    const message = this.given.get(cell);
    this.given.delete(cell);
    if (message !== undefined) redactOldValue(this, cell, message, value === null);
  }

  /** The earlier call that this one would repeat, if there is one. Each is returned only once. */
  takeEarlierCall(call: RecordedCall): RecordedCall | undefined {
    const named = this.stack.flatMap(({ skips = [] }) => skips).filter(({ name }) => name === call.name);
    const skip = named.find((each) => each.arguments === call.arguments) ?? named[0];
    for (const activation of this.stack)
      activation.skips &&= activation.skips.filter((each) => each !== skip);
    return skip;
  }

  /** Drops the latest such line, if there is one. */
  forget(role: "user" | "bot", text: string): void {
    const index = this.transcript.findLastIndex((line) => line.role === role && line.text === text);
    if (index >= 0) this.transcript.splice(index, 1);
  }

  forgetToolCalls(agent: string): void {
    this.transcript = this.transcript.filter((line) => line.role !== "tools" || line.agent !== agent);
  }
}

function copies(activations: readonly Activation[]): Activation[] {
  return activations.map((activation) => ({ ...activation }));
}
