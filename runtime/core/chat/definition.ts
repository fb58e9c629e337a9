import type { ToolSpec } from "../host.js";
import type { TextPrompt } from "../prompt.js";
import type { Rules } from "../rules.js";
import type { ModelOptions } from "../steps/model-options.js";
import type { Value, ValueMap } from "../values/value.js";
import type { Definition, FromEnvironment, Workflow } from "../workflow.js";
import type { ChatLabels } from "./flows.js";
import type { Scope } from "./scope.js";
import type { Flow, Transition } from "./script.js";
import type { Turn } from "./turn.js";

/** How an ensemble chooses who answers. It is a setting: a program means the same under each. */
export const METHODS = ["merging", "first-success", "best-of-n", "proactive", "autonomous"] as const;
export type Method = (typeof METHODS)[number];

export interface ChatbotDefinition extends Pick<Definition, "name" | "config" | "needs" | "keys"> {
  /** One of them is called `main`. */
  agents: readonly Agent[];
  functions?: Readonly<Record<string, ChatFunction>>;
  rules?: (scope: Scope<never>) => Rules;
  /** Only a chatbot in which untrusted text may decide a call follows labels. */
  flows?: (turn: Turn) => ChatLabels;
  quote?: ModelOptions["quote"];
  method?: Method;
  /** Unless it is false, scripted lines follow the user's language. */
  translates?: boolean;
  /** By agent, its scripted lines with `{1}`, `{2}` for their references, to be translated before they are needed. */
  lines?: Readonly<Record<string, readonly string[]>>;
  /** Absent if there is nobody to hand over to. */
  handOver?: HandOverSettings;
  /** What the user is told while a call waits for the operator, and the seconds after which it is declined. */
  approvals?: { say?: string; timeout?: number };
  /** Some arg holds a date, so a model must know today's. */
  hasDates?: boolean;
  /** The seconds that a model's server may stay silent. */
  modelTimeout?: number;
  /** What `config.yml` says under `slack` and `facebook`. A value is absent if its variable is unset. */
  connectors?: FromEnvironment<Partial<Record<"slack" | "facebook", Record<string, string | undefined>>>>;
  page?: PageSettings;
  /** By agent. A script in which no conversation can be stored has none. */
  outlines?: Readonly<Record<string, Outline>>;
}

/** How the chat page and its widget look. */
export interface PageSettings {
  title?: string;
  /** As `#rgb` or `#rrggbb`. */
  color?: string;
  /** Where a visitor without a valid pass can get one. */
  url?: string;
}

/** `Args` is the type of `Scope.args` in one chatbot. The default accepts an agent of any chatbot. */
export type Agent<Args = never> =
  FlowAgent<Args> | LlmAgent<Args> | KbAgent<Args> | EnsembleAgent<Args> | ExternalAgent<Args>;

interface AgentBase<Args> {
  name: string;
  description?: string;
  args?: readonly string[];
  types?: Readonly<Record<string, ArgType>>;
  /** The args that are kept for each verified user. */
  remembers?: readonly string[];
  fallback?: Fallback<Args>;
  exit?: Exit<Args>;
}

export interface ArgType {
  readonly jsonSchema: ValueMap;
  /** For a value of the program's. Throws if it does not fit. */
  convert(value: Value, reference: string): Value;
  /** For a value of the user's. The reason is worded for them. */
  read(given: Value, current: Value, name: string): { value: Value } | { reason: string };
}

export interface FlowAgent<Args = never> extends AgentBase<Args> {
  kind: "flow";
  script: Script<Args>;
}

export interface LlmAgent<Args = never> extends AgentBase<Args> {
  kind: "llm";
  prompt: Text<Args, TextPrompt>;
  uses?: readonly string[];
  script?: Script<Args>;
}

export interface KbAgent<Args = never> extends AgentBase<Args> {
  kind: "kb";
}

export interface EnsembleAgent<Args = never> extends AgentBase<Args> {
  kind: "ensemble";
  members: readonly string[];
  strategy?: string;
  /** From a member's arg to the ensemble's: the two are one. */
  aliases?: Readonly<Record<string, string>>;
  /** From a member's arg to the ensemble's, which is read while the member's own is unset. */
  defaults?: Readonly<Record<string, string>>;
  guardrails?: { before?: readonly string[]; after?: readonly string[] };
  script?: Script<Args>;
}

export interface ExternalAgent<Args = never> extends AgentBase<Args> {
  kind: "external";
  function: string;
}

/** Steps, cut into states wherever they jump or wait. It begins at `start`. */
export interface Script<Args = never> {
  /** The conditions that a model decides. */
  tests?: Readonly<Record<string, Test<Args>>>;
  /** The tests that each state may reach before it waits. One model call decides them all. */
  expects?: Readonly<Record<string, readonly string[]>>;
  /** For the state after each `user` step, the counters that it may reach before it waits, with their `tries`. */
  limits?: Readonly<Record<string, Readonly<Record<string, number>>>>;
  states: Readonly<Record<string, (flow: Flow, scope: Scope<Args>) => Transition | Promise<Transition>>>;
}

/** A summary of a script. A conversation stores it, to find its place in a later version of the program. */
export interface Outline {
  /** Changes when steps are added, removed or moved, but not when they are reworded. */
  shape: string;
  /**
   * Each step's kind, and what tells it from other steps of that kind. A step that waits or calls comes with the state
   * that follows it, and one that has `tries` with its counter.
   */
  steps: readonly (string | readonly [summary: string, name: string])[];
}

export type Test<Args = never> = { claims: readonly string[] } | { prose: Text<Args> };

/** What the author wrote, with its `${references}`. */
export type Text<Args = never, Result extends TextPrompt = string> =
  Result | ((scope: Scope<Args>) => Result);

/** Fixed text, an instruction from which a model writes the text, or an agent's reply. */
export type Response<Args = never> = { say: Text<Args> } | { write: Text<Args> } | { agent: string };

export interface Fallback<Args = never> {
  response: Response<Args>;
  /** At this many misses in a row, the conversation ends. */
  limit?: number;
  farewell?: Response<Args>;
}

/** Delays are in seconds of the user's silence. */
export interface Exit<Args = never> {
  when?: string;
  whenDone?: Response<Args>;
  reminders?: readonly { after: number; response: Response<Args> }[];
  closeAfter?: number;
  farewell?: Response<Args>;
  /** The timers run only while no member holds the conversation, and one has finished. */
  onlyWhenIdle?: boolean;
}

export interface HandOverSettings {
  function?: string;
  webhook?: FromEnvironment<{ url: string; secret?: string }>;
  /** In seconds. */
  timeout?: number;
  say?: string;
  unavailable?: string;
}

export type ChatFunction =
  /** `placeholders` are the `${references}` in its source, the only ones that its replies may use. */
  | { kind: "python"; placeholders?: readonly string[] }
  | { kind: "typescript" | "hand-over" }
  /** An MCP or built-in tool. Whatever it returns is data. `tool` is its real name, if the program uses an alias. */
  | { kind: "tool"; tool?: string }
  | { kind: "workflow"; workflow: Workflow; spec: ToolSpec };

export const USER_INPUT = "_user_input";
/** Has a label as an arg does: that of all that the transcript holds, or that any model has read. */
export const DIALOGUE_CELL = "$dialogue";

/** The tool through which a KB agent asks its host for passages. */
export const KNOWLEDGE_TOOL = "spexc.knowledge";

/** The tool through which a chatbot has its host post a hand-over to the author's webhook. */
export const HAND_OVER_TOOL = "spexc.hand_over";

export const MEMORY_TOOLS = { read: "spexc.recall", write: "spexc.remember" } as const;

/** The function that every chatbot has. */
export const HAND_OVER_SPEC: ToolSpec = {
  name: "hand_over",
  description: "Passes the conversation to a person, and tells the user so. Say nothing after it succeeds.",
  parameters: {
    type: "object",
    properties: { reason: { type: "string", description: "What the person has to do, in a sentence." } },
    required: [],
  },
  idempotent: true,
};

/** It `isOfAll` if it comes with all the other passages of its KB. */
export type Passage = { source: string; text: string; isOfAll?: boolean };
