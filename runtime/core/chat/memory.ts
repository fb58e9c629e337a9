import type { Label, SourceText } from "../labels/label.js";
import type { StoredMessage } from "../stored-messages.js";
import type { Value } from "../values/value.js";
import type { Outline } from "./definition.js";

/** Older lines are forgotten. The journals of their turns still have them. */
export const MAX_LINES = 200;
const MAX_CALLS = 100;

export type Outcome = "success" | "error";

export type Line =
  /** A message `isRepeated` when an ensemble comes back to it for a second request. */
  | { role: "user" | "bot"; text: string; isRepeated?: true }
  /** An LLM agent's calls and their results, which only it sees. */
  | { role: "tools"; agent: string; messages: readonly StoredMessage[] };

/** A line as people read it. A `person` is one to whom the conversation was handed over. */
export type SpokenLine = { role: "user" | "bot" | "person"; text: string };

export function spokenLines(transcript: readonly Line[]): SpokenLine[] {
  return transcript.flatMap((line) =>
    line.role === "tools" || line.isRepeated ? [] : { role: line.role, text: line.text },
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
  /** Whether it is waiting at a `user` step. */
  isWaiting: boolean;
  /** An ensemble's messages that hold a second request, which waits while a member has the conversation. */
  deferred?: readonly { text: string; servedBy: readonly string[] }[];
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
  /** Flows that the user left, and that resume where they stopped if they are chosen again. */
  parked: readonly Activation[];
  /** The ensembles whose opening script has run. */
  opened: readonly string[];
  /** How many messages in a row each agent's fallback has answered. */
  misses: readonly (readonly [string, number])[];
  /** The member that an ensemble last chose. */
  lastMember: string | null;
  /** The seconds of silence that timers have handled. */
  silence: number;
  /** The scripts that `stack` and `parked` refer to, by agent. spexc 0.1.0 stored none. */
  outlines?: Readonly<Record<string, Outline>>;
  /** Absent if the program follows no labels. */
  labels?: StoredLabels;
  /** Present while a person has the conversation. */
  handOver?: HandOver;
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
  parked: Activation[];
  readonly opened: Set<string>;
  readonly misses: Map<string, number>;
  lastMember: string | null;
  silence: number;
  labels: StoredLabels | undefined;
  handOver: HandOver | undefined;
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
    this.parked = copies(state?.parked ?? []);
    this.opened = new Set(state?.opened);
    this.misses = new Map(state?.misses);
    this.lastMember = state?.lastMember ?? null;
    this.silence = state?.silence ?? 0;
    this.labels = state?.labels;
    this.handOver = state?.handOver;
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
      parked: copies(this.parked),
      opened: [...this.opened],
      misses: [...this.misses],
      lastMember: this.lastMember,
      silence: this.silence,
      ...(this.labels && { labels: this.labels }),
      ...(this.handOver && { handOver: this.handOver }),
      ...(this.user !== null && { user: this.user, recalled: this.recalled }),
    };
  }

  get lastMessage(): string {
    const line = this.transcript.findLast(({ role }) => role === "user");
    return line?.role === "user" ? line.text : "";
  }

  /** The next message starts `main` again. Args and the transcript are kept. */
  startOver(): void {
    this.stack = [];
    this.parked = [];
    this.opened.clear();
    this.misses.clear();
    this.lastMember = null;
  }

  recordCall(call: RecordedCall): void {
    for (const activation of this.stack)
      if (activation.state !== null) activation.calls = [...(activation.calls ?? []), call].slice(-MAX_CALLS);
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
