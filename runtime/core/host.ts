import type { Config } from "./config.js";
import type { AssistantMessage, Message } from "./messages.js";
import type { Start } from "./tool-labels.js";
import type { FileValue } from "./values/file.js";
import type { Value, ValueMap } from "./values/value.js";

/** All that the core needs from the outside. Resume, replay and tests are different hosts for the same code. */
export interface Host {
  /**
   * The one journaled call. It returns the result recorded under `effect.key` if there is one, and otherwise does
   * the work and records the result, durably before any later work starts. A crash between the two repeats the work,
   * unless it is a tool that is not safe to repeat.
   */
  perform<K extends EffectKind>(effect: Effect<K>, context: EffectContext): Promise<EffectResult<K>>;
  /** The message of the `failure` effect under this key, if the same program has been here before. It counts as performed. */
  recordedFailure(key: string): string | undefined;
  /** The messages of the model request that is recorded under this key and has yet to be made again. */
  recordedMessages?(key: string): readonly Message[] | undefined;
  env(name: string): string | undefined;
  /** How many tokens this model can read. */
  contextWindow(model: string): number;
  report(event: RunEvent): void;
  /** Called as a `for_each` starts, after each of its iterations, and with no state as it ends or a `while` starts. */
  noteLoop?(id: string, state?: LoopState): void;
  /** Settings that override those of every file. */
  readonly overrides: Config;
  /** The most model calls in flight, and so the most iterations that a loop with no limit of its own starts at once. */
  readonly concurrency?: number;
  /** spexc 0.1.0 began the run, so its recorded requests may quote the fields of a reply that its type lacks. */
  readonly keepsWholeReplies?: boolean;
  /** The user's files that tools see in the workspace. */
  readonly mounts?: readonly { readonly name: string }[];
}

export interface LoopState {
  readonly total: number;
  readonly finished: number;
  /** For a loop with `failures`: identifies the calls that an iteration can make, whatever their wording. */
  readonly outline?: string;
}

/** The failure of one iteration of a loop with `failures`. */
export interface ItemFailure {
  /** Names the item in messages. */
  label: string;
  /** The id of the step that failed. Absent if a value did, or a `fail`. */
  step?: string;
}

type MessageLimits = {
  /** How long to wait at most. */
  seconds?: number;
  /** A JSON Schema for the answer or the payload. */
  schema?: ValueMap;
};

interface Effects {
  model: { request: ModelRequest; result: ModelReply };
  tool: { request: ToolRequest; result: ToolResult };
  /** Lists the tools that can work in this run. */
  toolbox: { request: null; result: readonly ToolSpec[] };
  /** The answer is null at the end of input, or of its time. */
  input: { request: { prompt: string; hasDefault: boolean } & MessageLimits; result: string | null };
  /** Waits for `seconds`, `until` a date or a datetime, or for an event. Returns the event's payload as JSON, if one came. */
  wait: { request: { until?: string; event?: string } & MessageLimits; result: string | null };
  /** Returns a datetime. */
  now: { request: null; result: string };
  /** Runs a module as a child run, with a journal and a workspace of its own. */
  child: { request: { module: string; input: ValueMap }; result: Value };
  /** Records a failure that the workflow survives, so that a resumed run takes the same path. Returns its first message. */
  failure: { request: { message: string; item?: ItemFailure }; result: string };
}

export type EffectKind = keyof Effects;
export type EffectResult<K extends EffectKind> = Effects[K]["result"];
export type Effect<K extends EffectKind = EffectKind> = {
  [Kind in K]: {
    kind: Kind;
    /** The position in the run: the step's id, then `#` and the turn within the step. */
    key: string;
    step: StepInfo;
    request: Effects[Kind]["request"];
  };
}[K];

/** The circumstances of an effect. None of this is hashed or journaled. */
export interface EffectContext {
  /** Aborts the effect, even after it has started. */
  readonly signal?: AbortSignal;
  /** Throws if the effect must not start, as when another branch has failed. A host calls it after a wait in a queue. */
  throwIfCancelled(): void;
  /** The config of the step's file. */
  readonly config: Config;
  /** The step's id with `*` for each iteration of a concurrent loop, such as `3.*.1`. */
  readonly stepPattern: string;
  readonly purpose?: ToolPurpose;
  readonly approval?: Approval;
  /** Replaces `approval` where untrusted text may make the call need one. That depends on what this very call can reach. */
  approvalAt?(start: Start): Approval | undefined;
  /** The call's labels depend on the files that other branches have written, so a resumed run keeps their order. */
  readonly isInOrder?: boolean;
  readonly child?: ChildBody;
  /** An `input` step's default. It is only shown, so it is no part of the request or its hash. */
  readonly fallback?: Value;
}

/** The module of an isolated call, with all that it has from its callers. */
export interface ChildBody {
  readonly caller: Host;
  /** The caller follows untrusted text into the module and out of it, which it does only as the module runs. */
  readonly hasLabels: boolean;
  readonly run: (host: Host, signal?: AbortSignal) => Promise<Value>;
}

/** A tool call must wait for a person's yes. */
export interface Approval {
  /** Whole sentences, which follow the question. */
  readonly reason?: string;
}

/**
 * What a tool call is for. A result for the `model` may be shortened, and one for the `program` may not. An `approval`
 * only asks its question and then pauses, because an earlier call of the same reply is waiting. A `module`
 * only asks too, and the core then runs it.
 */
export type ToolPurpose = "model" | "program" | "approval" | "module";

export interface StepInfo {
  /** Such as `3.2.1`: step, iteration, inner step. */
  id: string;
  name?: string;
  kind: "task" | "step" | "tool" | "input" | "wait" | "call" | "run";
}

export interface ModelRequest {
  /** One name, or several with commas: see `modelsIn`. */
  model: string;
  apiBase?: string;
  temperature?: number;
  /** Further request fields, from `model_kwargs`. */
  fields: ValueMap;
  /** For each field that was written beside another `model`, that model. It is no part of the request's hash. */
  writtenFor?: Readonly<Record<string, string>>;
  messages: readonly Message[];
  /** The first `length` messages are the request and reply of the model effect `key`, and need no storing again. */
  continues?: { key: string; length: number };
  tools: readonly ToolSpec[];
  /** The tools are listed, which keeps the cached prefix, but may not be called. The hash is that of a request without them. */
  toolChoice?: "none";
  /** The step runs a code block of the reply as a call. It is no part of the request's hash. */
  readsCodeBlocks?: true;
  /** A JSON Schema for the reply. It is never sent with tools that may be called. */
  format?: ValueMap;
  /** It is neither hashed nor journaled. */
  cache?: CacheRequest;
}

/** The prefixes of a request that are worth caching. */
export interface CacheRequest {
  readonly marks: readonly CacheMark[];
  /** Requests share a prefix only if this is the same. */
  readonly settings: string;
  /** It is the step's first request. */
  readonly isFirst: boolean;
  /** It ends a tool loop, whose prefix it reads only if it leaves out its `toolChoice` and its `format`. */
  readonly isClosing: boolean;
}

export interface CacheMark {
  /** The plan says that the prefix is `shared` or has `grown`, it is a conversation's `history`, or it is `written` in the program. */
  readonly kind: "shared" | "grown" | "history" | "written";
  /** The message in which the prefix ends. The tools come before the first, at -1. */
  readonly message: number;
  /** The default is the end of the message. */
  readonly before?: readonly [part: number, character: number];
  /** The earlier characters of that part at which a block ends, in order. */
  readonly splits?: readonly number[];
}

export interface ModelReply {
  message: AssistantMessage;
  /** The model that answered, if the request listed several. */
  model?: string;
  /** Reasoning that was taken out of the message's text. */
  reasoning?: string;
  /** Absent when the server did not say. */
  usage?: Usage;
  /** Why the reply is no value, as when it was truncated. It was paid for all the same, so it is recorded. */
  flaw?: string;
}

export interface Usage {
  inputTokens: number;
  outputTokens: number;
  /** Those of the input tokens that were read from the provider's cache, and written to it. Absent if none were. */
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
  /** Absent when the model's price is unknown. */
  usd?: number;
}

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: ValueMap;
  /** Changes nothing, so it may be repeated or run beside others. */
  readOnly?: boolean;
  /** Running it twice does no more than running it once, so it may be repeated after a crash. */
  idempotent?: boolean;
  /** A call that turns on one of these arguments is not idempotent after all. */
  unsafeWith?: readonly string[];
  /** The parameters that have a default which `parameters` does not state. */
  computedDefaults?: readonly string[];
  /** The function's parameter that gets the call's idempotency key. It is not among `parameters`. */
  keyParameter?: string;
  /** What a call does depends on its HTTP `method`, and on nothing in the workspace. */
  isHttp?: true;
  /** It can change nothing but the workspace and the writable mounts. */
  isConfined?: boolean;
  /** Posts, uploads or pays, so it is offered only where `enabled_tools` names it. */
  onlyWhenNamed?: boolean;
}

export interface ToolRequest {
  name: string;
  arguments: ValueMap;
  /** In a model's call: files of its step that the tool may read, beside those whose paths are in the arguments. */
  files?: readonly FileValue[];
  /** The arguments that `bind` has set, which are the program's even in a model's call. */
  bound?: readonly string[];
}

/**
 * `images` holds data URLs, and `files` those that the call has stored. `usage` is that of a model that the tool asked,
 * even if the call failed.
 */
export type ToolResult = (
  { value: Value; images?: readonly string[]; files?: readonly FileValue[] } | ToolError
) & {
  usage?: Usage;
};

export type ToolError = {
  error: string;
  /** The tool reported no failure of its own: its answer never came, or it was `done` and its result is unusable. */
  outcome?: "unknown" | "done";
};

export type RunEvent =
  | {
      kind: "start";
      step: StepInfo;
      /** For a module call: how many branches the fan-outs around it have in all. */
      branches?: number;
    }
  | {
      kind: "end";
      step: StepInfo;
      outcome: "done" | "failed" | "interrupted";
      /** The id of the last try, if the failure is this step's own and not that of a step inside it. */
      failedTry?: string;
    }
  | { kind: "warning"; stepId: string; message: string };
