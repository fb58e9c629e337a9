import type {
  Budget,
  Config,
  Definition,
  Effect,
  EffectKind,
  EffectResult,
  EventType,
  ItemFailure,
  ToolResult,
  Usage,
  Value,
  ValueMap,
} from "../core/index.js";
import type { Mount } from "../sandbox/mounts.js";

/** What a journal says, with every reference followed. docs/journal.md describes how it is stored. */
export type Entry = Draft & Place;

/** An entry before it is written. */
export type Draft =
  | Session
  | Variable
  | ContextWindow
  | ModuleCall
  | BatchRecord
  | Recorded<"model">
  | (Recorded<"tool"> & Footprint)
  | Recorded<"toolbox">
  | Recorded<"input">
  | (Recorded<"wait"> & { /** Of the event that it took, among those sent to the run. */ number?: number })
  | Recorded<"now">
  | (Recorded<"child"> & Pick<Fork, "folder"> & { hasActed?: boolean })
  | Fork
  | WaitBegun
  | (Recorded<"failure"> & UnfinishedEffects)
  | Begin
  | Inherited
  | Question
  | Answer
  | OutsideFiles
  | Move
  | Withdrawal
  | Retry
  | ({ kind: "warning" } & Warning)
  | End;

export type EntryOf<K extends Entry["kind"]> = Extract<Entry, { kind: K }>;
export type EffectEntry = EntryOf<EffectKind>;

export interface Place {
  /** From 1. */
  line: number;
  /** Milliseconds that the run had been running. Time between processes, and time spent waiting for a person, is left out. */
  at: number;
}

/** A process starts or resumes the run. The first line of a journal is a session. */
export interface Session {
  kind: "session";
  date: string;
  setup: Setup;
}

/** A folder that gave files to an input: all of them, or those that match. */
export interface Search {
  folder: string;
  glob?: string;
}

/** By input. */
export type Searches = Readonly<Record<string, readonly Search[]>>;

/** What a resumed run keeps unless it is told otherwise. */
export interface Setup {
  workflow: string;
  runId: string;
  /** Changes whenever the program does. */
  program: string;
  inputs: ValueMap;
  /** For each file in the inputs, in order, where it was read from on this machine. */
  paths?: readonly (string | null)[];
  /** For each of those paths, what shows that it was given on this machine. */
  proofs?: Setup["paths"];
  searches?: Searches;
  overrides: Config;
  /** The limits that replace the program's own. */
  budget: Budget;
  /** With `inPlace`, the workspace is the one that the old run left, so it has that run's changes already. */
  replay?: {
    runDir: string;
    steps?: number;
    inPlace?: true;
    /** Only replies outside this step are reused. */ except?: string;
  };
  /** The workspace, if it is not the run folder's own. */
  workspace?: string;
  /** The user's files that tools see in the workspace. */
  mounts?: readonly Mount[];
  /** The file of scripted replies that replaces the model. */
  replies?: string;
  /** The events that the program waits for. */
  events?: readonly EventType[];
  sameWords?: Definition["sameWords"];
  /** A host wakes the run by the timers beside its folder, so whoever sends it an event sets one. */
  hasTimers?: true;
  /** Only in a run of format 1, or a replay of one: the variables that have marks there. */
  marks?: readonly string[];
}

/** A `${name}` that the program read. A later line replaces an earlier one. */
export interface Variable {
  kind: "env";
  name: string;
  /** Null if it is unset. Absent unless it was in a prompt, is empty or is the run's own. */
  value?: string | null;
  digest?: string;
  /** Requests with another value of it count as the same: it is a credential, or only sets up an MCP server. */
  mayChange?: true;
  /** For a URL with a password, the digest of the rest, which may not change. */
  address?: string;
}

/** The context window that the run assumes for a model, from start to end. */
export interface ContextWindow {
  kind: "window";
  model: string;
  tokens: number;
}

export interface ModuleCall {
  kind: "call";
  step: string;
  name?: string;
}

/** What has become of a provider's batch. One line is written before it is sent, one after, and one for any failures. */
export interface BatchRecord {
  kind: "batch";
  token: string;
  date?: string;
  /** How many requests it has, which in an evaluation includes those of other runs. */
  size?: number;
  /** Enough to reach the batch with no call, unless its step has an address or a key of its own. */
  model?: string;
  protocol?: string;
  /** This run's calls. */
  calls?: readonly BatchPlace[];
  id?: string;
  isMissing?: boolean;
  /** The calls that take no reply from it. */
  failed?: readonly string[];
  /** The cost of a reply that is not used: one that a budget's cap has cut, or that of the unclaimed call `paid`. */
  usage?: Usage;
  paid?: string;
  /** A call has claimed that reply after all, and its own entry will have the cost. */
  refund?: Usage;
}

/** A call is named by its key and hash. */
export type BatchPlace = readonly [name: string, index: number, cap?: number];

/** Which effect an entry is about. */
export interface Subject {
  step: string;
  turn: string;
  /** Of the request, whatever its position. */
  hash: string;
  /** For a model request in a loop with `failures`: a hash that leaves out the prompt's wording and the settings. */
  data?: string;
}

export interface Recorded<K extends EffectKind> extends Subject {
  kind: K;
  /** The step's name. */
  name?: string;
  ms?: number;
  request: Effect<K>["request"];
  result: EffectResult<K>;
  /** The result was not paid for again: it comes from this line of the replayed journal, or of this one. */
  reused?: { line: number; isOwn?: true };
}

/** How a tool call relates to the workspace. */
export interface Footprint {
  readOnly?: true;
  /** A person said no, so the tool was not run. */
  declined?: true;
  /** The call changed nothing outside the workspace, or is safe to repeat. */
  repeatable?: true;
  /** The id of the earlier side effect whose result was used, so that the tool was not run. */
  repeats?: string;
  /** The hash of the workspace to which `files` apply. */
  workspace: string;
  files?: FileChanges;
  /** The hashes of the writing calls that were still running, whose work may be among `files`. */
  beside?: readonly string[];
}

/** A null state is a removal. */
export type FileChanges = readonly (readonly [path: string, state: FileState | null])[];
export type FileState = "folder" | `file:${string}` | `program:${string}` | `link:${string}`;

export interface UnfinishedEffects {
  /** The effects inside the failed step that returned no result. */
  unfinished: readonly Subject[];
  /** Present if the step is an iteration of a loop with `failures`. */
  item?: ItemFailure;
}

/** An item that a loop with `failures` has listed there. */
export type ItemReport = {
  /** The loop's id. */
  step: string;
  /** In the loop's list, from 0. */
  index: number;
  /** A file's name, or the start of any other item. */
  item: string;
  error: string;
};

/** A tool that is not safe to repeat is about to run. */
export interface Begin extends Subject {
  kind: "begin";
  /** Present if the call can act outside the workspace. */
  tool?: string;
  /** The id of the earlier side effect that it repeats. */
  repeats?: string;
}

/** A call that acted outside the workspace in the replayed run, or in one that that run replayed. */
export interface Inherited extends Subject, Partial<Pick<Footprint, "workspace" | "files" | "beside">> {
  kind: "inherited";
  /** Its line in the replayed journal. */
  from: number;
  tool?: string;
  /** Its value is packed. Absent if the call was interrupted. */
  result?: ToolResult;
}

export interface Question extends Subject {
  kind: "question";
  /** That of an `input` step. */
  name?: string;
  /** `doubt` is about a tool call with an unknown outcome, and `repeat` about one whose side effect has happened. */
  about: "input" | "approval" | "doubt" | "repeat";
  /** How many questions were asked under this id before. An answer to one of those does not apply to this one. */
  earlier?: number;
  /** The step that asked it, if that has since moved. It is not stored. */
  firstStep?: string;
  prompt: string;
  /** When the time for an answer ends, in milliseconds since 1970. */
  until?: number;
  /** A JSON Schema for the answer. An empty one need not fit it if the step `hasDefault`. */
  schema?: ValueMap;
  hasDefault?: boolean;
  /** What an empty answer stands for, as text. */
  default?: string;
  /** Names the question of a child that this one stands for. */
  of?: string;
}

/** A round of a child run begins, or with `stop` has ended. A round lasts until the child ends or suspends. */
export interface Fork extends Subject {
  kind: "fork";
  /** The child's, from the run's own. So is the path in `replay`. */
  folder: string;
  round: number;
  replay?: Setup["replay"];
  /** By the ids of the last round's needs. Null means that the time is up. */
  replies?: Readonly<Record<string, string | null>>;
  /** Another process runs it. */
  isHandedOver?: boolean;
  stop?: { spend: Usage & { calls: number }; hasActed: boolean; needs?: readonly Need[] };
}

/** What a child waits for: an answer, or else an event or a time. */
export interface Need extends Pick<WaitBegun, "event" | "until"> {
  id: string;
  question?: Question;
  schema?: ValueMap;
}

/** A `wait` step has begun, which fixes its deadline. */
export interface WaitBegun extends Subject {
  kind: "waiting";
  name?: string;
  event?: string;
  /** The events of that name up to this number are not used, since the work before the wait was done again. */
  after?: number;
  /** In milliseconds since 1970. */
  until?: number;
}

export interface Answer extends Subject {
  kind: "answer";
  text: string;
}

/** Files that no tool call wrote, such as those that the workspace held at first. */
export interface OutsideFiles {
  kind: "files";
  files: FileChanges;
  /** After a retry: what the disk holds at those paths, which the next call lists as if it had written it. */
  held?: FileChanges;
  /** After a retry: the paths that changed while the run was stopped. */
  edited?: readonly string[];
  /** After a retry: the lines of kept calls whose files were undone, so that they are made again. */
  redone?: readonly number[];
}

/** An edit has given steps other ids. Every earlier line is read with the new ones. */
export interface Move {
  kind: "move";
  steps: readonly (readonly [from: string, to: string])[];
}

/** Earlier lines stop counting: the program has `changed`, or their step `rejected` them and failed. */
export interface Withdrawal {
  kind: "withdrawal";
  reason: "changed" | "rejected";
  lines: readonly number[];
  /** How many events the run had been sent. */
  sent?: number;
}

/** The run does its failed items again. The lines that are neither kept nor reusable are not used again. */
export interface Retry extends Omit<Withdrawal, "reason"> {
  reason: "retry";
  /** The first loop with a failure. `lines` has all that was done since it began. */
  loop: string;
  /** The ids of the failed iterations. */
  items: readonly string[];
  /** The results of items that succeeded. */
  kept: readonly number[];
  /** Those that an unchanged request may reuse. */
  reusable: readonly number[];
}

export type RetryEntry = Retry & Place;

export function isRetry<Given extends Draft>(entry: Given): entry is Given & Retry {
  return entry.kind === "withdrawal" && entry.reason === "retry";
}

/** A problem that did not stop the run. */
export type Warning = {
  /** Empty if it is about the whole run. */
  step: string;
  message: string;
};

export interface End {
  kind: "end";
  status: "done" | "failed" | "paused" | "interrupted";
  result?: Value;
  message?: string;
  /** For a value that failed between steps, this is the iteration or call around it, if there is one. */
  failedStep?: string;
  /** The run failed because a server did not have its model. */
  missingModel?: true;
}

/** The position of an effect, which is also the id of its question. */
export function keyOf({ step, turn }: Pick<Subject, "step" | "turn">): string {
  return `${step}#${turn}`;
}

/** The id under which a question was asked, whatever has moved since. */
export function firstKeyOf({ step, firstStep = step, turn }: Question): string {
  return keyOf({ step: firstStep, turn });
}

/** Tells a question from every other of its run, even from the same one asked again. */
export function questionKey(question: Question): string {
  return [firstKeyOf(question), question.about, question.hash, question.earlier].filter(Boolean).join(" ");
}

/** Whether the effect is a request to a model, a tool or a person. */
export function asksOutside({ kind }: { kind: EffectKind }): boolean {
  return kind === "model" || kind === "tool" || kind === "input";
}

/** Whether a tool call was made in a step's tool loop. A turn such as `2.3` is the third call of the second reply. */
export function isInToolLoop({ turn }: Pick<Subject, "turn">): boolean {
  return turn.includes(".");
}
