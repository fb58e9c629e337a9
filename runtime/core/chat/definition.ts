import type { ToolSpec } from "../host.js";
import type { Definition, FromEnvironment, Workflow } from "../workflow.js";
import type { Scope } from "./scope.js";
import type { Flow, Move } from "./script.js";

/** How an ensemble chooses who answers. It is a setting: a program means the same under each. */
export const METHODS = ["merging", "first-success", "best-of-n", "proactive", "autonomous"] as const;
export type Method = (typeof METHODS)[number];

export interface ChatbotDefinition extends Pick<Definition, "name" | "config" | "needs" | "keys"> {
  /** One of them is called `main`. */
  agents: readonly Agent[];
  functions?: Readonly<Record<string, ChatFunction>>;
  method?: Method;
  /** The seconds that a model's server may stay silent. */
  modelTimeout?: number;
  /** What `config.yml` says under `slack` and `facebook`. A value is absent if its variable is unset. */
  connectors?: FromEnvironment<Partial<Record<"slack" | "facebook", Record<string, string | undefined>>>>;
}

export type Agent = FlowAgent | LlmAgent | KbAgent | EnsembleAgent | ExternalAgent;

interface AgentBase {
  name: string;
  description?: string;
  args?: readonly string[];
  fallback?: Fallback;
  exit?: Exit;
}

export interface FlowAgent extends AgentBase {
  kind: "flow";
  script: Script;
}

export interface LlmAgent extends AgentBase {
  kind: "llm";
  prompt: Text;
  uses?: readonly string[];
  script?: Script;
}

export interface KbAgent extends AgentBase {
  kind: "kb";
}

export interface EnsembleAgent extends AgentBase {
  kind: "ensemble";
  members: readonly string[];
  strategy?: string;
  /** From a member's arg to the ensemble's: the two are one. */
  aliases?: Readonly<Record<string, string>>;
  /** From a member's arg to the ensemble's, which is read while the member's own is unset. */
  defaults?: Readonly<Record<string, string>>;
  guardrails?: { before?: readonly string[]; after?: readonly string[] };
  script?: Script;
}

export interface ExternalAgent extends AgentBase {
  kind: "external";
  function: string;
}

/** Steps, cut into states wherever they jump or wait. It begins at `start`. */
export interface Script {
  /** Changes when steps are added, removed or moved, after which a stored position is found by the `layout`. */
  shape: string;
  layout?: Layout;
  /** The conditions that a model decides. */
  tests?: Readonly<Record<string, Test>>;
  /** The tests that each state may come to before it waits. One model call decides them all. */
  expects?: Readonly<Record<string, readonly string[]>>;
  states: Readonly<Record<string, (flow: Flow) => Move | Promise<Move>>>;
}

/** A script's steps in outline. A conversation stores it, to compare with that of a later version. */
export interface Layout {
  /** Each step's kind, then a word or two that tell it from the others. */
  steps: readonly string[];
  /** For each state that follows a `user` step or the call of an agent or subflow, the index of that step. */
  stops: Readonly<Record<string, number>>;
  /** The index of the step that each counter of `tries` belongs to. */
  counters?: Readonly<Record<string, number>>;
}

export type Test = { claims: readonly string[] } | { prose: Text };

/** What the author wrote, with its `${references}`. */
export type Text = string | ((scope: Scope) => string);

/** Fixed words, words that a model writes as it is told to, or an agent's reply. */
export type Response = { say: Text } | { write: Text } | { agent: string };

export interface Fallback {
  response: Response;
  /** At this many misses in a row, the conversation ends. */
  limit?: number;
  farewell?: Response;
}

/** Delays are in seconds of the user's silence. */
export interface Exit {
  when?: string;
  whenDone?: Response;
  reminders?: readonly { after: number; response: Response }[];
  closeAfter?: number;
  farewell?: Response;
  /** The timers run only while no member holds the conversation, and one has finished. */
  onlyWhenIdle?: boolean;
}

export type ChatFunction =
  /** `placeholders` are the `${references}` in its source, the only ones that its replies may use. */
  | { kind: "python"; placeholders?: readonly string[] }
  | { kind: "typescript" }
  /** An MCP or built-in tool. Whatever it returns is data. `tool` is its real name, if the program uses an alias. */
  | { kind: "tool"; tool?: string }
  | { kind: "workflow"; workflow: Workflow; spec: ToolSpec };

/** The tool through which a KB agent asks its host for passages. */
export const KNOWLEDGE_TOOL = "spexc.knowledge";

export type Passage = { source: string; text: string };
