import type { Method, PageSettings, ToolSpec, ValueMap } from "../../../runtime/core/index.js";
import type { Setting } from "../../../runtime/tools/custom/definitions.js";
import type { LocatedText } from "../../1-parse/scalar-text.js";
import type { Named, SourceFile, Span } from "../../1-parse/source.js";
// oxlint-disable-next-line no-restricted-imports -- A workflow that a chatbot calls has been analysed already.
import type { Analysis } from "../../4-analyze/index.js";
import type { CustomTools } from "../custom-tools.js";
import type { Expression, ExpressionOf } from "../expression.js";
import type { LabelDeclaration, LabelTags } from "../trust.js";
import type { Rule } from "../rules.js";
import type { Type } from "../types.js";
import type { Arg } from "./references.js";

/** An ADL program. If it has no errors, every name in it is resolved. */
export interface Chatbot {
  readonly file: SourceFile;
  /** All that it is made of: its own file, its configuration, and those of its functions. */
  readonly files: readonly SourceFile[];
  /** `bot_name`, else the file's name, or its folder's if the file is called `agents`. */
  readonly name: string;
  readonly isNamedByFolder: boolean;
  /** In the order of the file. */
  readonly agents: ReadonlyMap<string, Agent>;
  /** The functions that agents call or use, by the name that they write. A toolbox knows one by `spec.name`. */
  readonly functions: ReadonlyMap<string, ChatFunction>;
  /** The names of all the functions that are available to it, used or not. */
  readonly functionNames: readonly string[];
  /** Its own TypeScript files and MCP servers, and those of the workflows that it calls. */
  readonly customTools: CustomTools;
  readonly pythonFiles: readonly PythonFile[];
  /** What it lists under `untrusted`, `trusted`, `private` and `public`. */
  readonly labels: readonly LabelDeclaration[];
  /** Each names a function by its `spec.name`. */
  readonly rules: readonly Rule[];
  /** Absent if it has nobody to hand over to. */
  readonly handOver?: HandOver;
  readonly approvals: Approvals;
  readonly settings: Settings;
}

/** Time-outs are in seconds. */
export interface Approvals {
  readonly say?: string;
  readonly timeout?: number;
}

export interface HandOver extends Approvals {
  readonly function?: Named;
  readonly webhook?: { readonly url: Setting; readonly secret?: Setting };
  readonly unavailable?: string;
}

export interface DeclaredArg extends Named {
  readonly type?: Type;
}

export type Agent = FlowAgent | LlmAgent | KbAgent | EnsembleAgent | ExternalAgent;

interface AgentBase extends Named {
  readonly description?: string;
  readonly args: readonly DeclaredArg[];
  /** The args that are kept for each verified user. */
  readonly remembered: readonly Named[];
  readonly fallback?: Fallback;
  readonly exit?: Exit;
}

export interface FlowAgent extends AgentBase {
  readonly kind: "flow";
  readonly steps: Steps;
  readonly subflows: readonly Subflow[];
}

export interface Subflow extends Named {
  readonly steps: Steps;
}

export interface LlmAgent extends AgentBase {
  readonly kind: "llm";
  readonly prompt: Template;
  /** The prompt as it is written, for the checks that read its sentences. */
  readonly promptSource?: LocatedText;
  readonly uses: readonly Named[];
  /** They run as a flow does, before the first model call of an activation. */
  readonly steps: Steps;
}

export interface KbAgent extends AgentBase {
  readonly kind: "kb";
  readonly faq: readonly { readonly question: string; readonly answer: string }[];
  /** A path has `/` between its parts, and is seen from the program's folder. */
  readonly sources: readonly {
    readonly kind: "url" | "path";
    readonly location: string;
    readonly span: Span;
  }[];
}

export interface EnsembleAgent extends AgentBase {
  readonly kind: "ensemble";
  readonly members: readonly Member[];
  readonly strategy?: string;
  /** The opening script, which runs as a flow does. */
  readonly steps: Steps;
  /** LLM agents, or flows that never wait. */
  readonly guardrails: { readonly before: readonly Named[]; readonly after: readonly Named[] };
}

export interface Member extends Named {
  /** `source` is an arg of the ensemble. */
  readonly bindings: readonly { readonly arg: Named; readonly source: Named; readonly isAlias: boolean }[];
}

/** An agent outside the program, which holds the conversation through a function that is called for each message. */
export interface ExternalAgent extends AgentBase {
  readonly kind: "external";
  readonly function: Named;
}

export type Steps = readonly Step[];

export type Step = { readonly span: Span } & (
  | { readonly kind: "bot"; readonly text: Template }
  | { readonly kind: "user" }
  | {
      readonly kind: "set";
      readonly assignments: readonly { readonly target: Arg; readonly source: Expression }[];
    }
  | {
      readonly kind: "call";
      readonly target: Callee;
      readonly args: readonly (Named & { readonly source: Expression })[];
    }
  /** A whole chain of `if` and `else if`. */
  | { readonly kind: "if"; readonly branches: readonly Branch[]; readonly otherwise: Steps }
  | { readonly kind: "label"; readonly name: string }
  | { readonly kind: "next"; readonly target: Named; readonly tries?: number }
  | { readonly kind: "return"; readonly outcome: Outcome; readonly message?: Template }
);

export type Outcome = "success" | "error";

export interface Callee extends Named {
  readonly kind: "agent" | "subflow" | "function";
}

export interface Branch {
  readonly span: Span;
  readonly condition: Expression;
  readonly tries?: number;
  readonly steps: Steps;
}

export type Template = ExpressionOf<"text">["parts"];

/** What a policy answers with. */
export type Response =
  | { readonly kind: "say"; readonly text: Template }
  | ({ readonly kind: "agent" } & Named)
  /** A model writes the reply, as the prose tells it to. */
  | { readonly kind: "write"; readonly instruction: Template };

export interface Fallback {
  readonly span: Span;
  readonly response: Response;
  /** At this many misses in a row, the conversation ends. */
  readonly limit?: number;
  /** Said at the limit, in place of `response`. */
  readonly farewell?: Response;
}

/** Delays are in seconds from the last turn. */
export interface Exit {
  readonly span: Span;
  /** Prose that tells the model when the conversation is over, beside the user's saying so. */
  readonly when?: string;
  /** Sent when a member has finished and nothing more is wanted. */
  readonly whenDone?: Response;
  readonly reminders: readonly { readonly after: number; readonly response: Response }[];
  readonly closeAfter?: number;
  readonly farewell?: Response;
  /** The timers run only while no member holds the conversation, and one has finished. */
  readonly onlyWhenIdle: boolean;
}

/** Only a function that declares its result has a `resultType`. */
export type ChatFunction = { readonly spec: ToolSpec; readonly resultType?: Type } & (
  | { readonly kind: "typescript" | "mcp" | "built-in" | "hand-over" }
  /** `sets` has the args that its body is seen to set. It may set others. */
  | {
      readonly kind: "python";
      readonly sets: readonly string[];
      readonly untyped: readonly string[];
      readonly span: Span;
      readonly tags: LabelTags;
    }
  /** `longWait` is a step that a turn cannot sleep through, so that the call runs in the background. */
  | { readonly kind: "workflow"; readonly analysis: Analysis; readonly longWait?: Span }
);

export interface PythonFile {
  /** Seen from the program's folder. */
  readonly location: string;
  readonly text: string;
  /** Those that the chatbot names. A file with none is here because another imports it, or `tools` lists it. */
  readonly functions: readonly ToolSpec[];
}

/** From `config.yml`. A secret is never among them, only the name of its environment variable. */
export interface Settings {
  readonly method?: Method;
  readonly translates?: boolean;
  readonly maxToolCalls?: number;
  readonly chat: ModelSettings & { readonly temperature?: number; readonly fields: ValueMap };
  readonly embedding?: ModelSettings;
  readonly page?: PageSettings;
  readonly slack?: Readonly<Record<string, Setting>>;
  readonly facebook?: Readonly<Record<string, Setting>>;
}

export interface ModelSettings {
  readonly model?: Setting;
  /** Without `/v1`. */
  readonly server?: Setting;
  readonly apiKey?: Setting;
  readonly headers: Readonly<Record<string, Setting>>;
  readonly timeoutSeconds?: number;
}
