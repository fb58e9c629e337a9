import { DEFAULT_MODELS } from "./models.js";
import type { ValueMap } from "./values/value.js";

/** A file's `config`, under the same names in camel case. A module inherits what it does not set. */
export interface Config {
  model?: string;
  apiBase?: string;
  temperature?: number;
  modelKwargs?: ValueMap;
  /** The most model requests in one step. The name is the original's. */
  maxToolCallsPerStep?: number;
  /** Output tokens after which a step must give its answer. */
  maxTokensPerStep?: number;
  contextThreshold?: number;
  enabledTools?: readonly string[];
  enabledSubmodules?: readonly string[];
  exposeSubmodulesAsTools?: boolean;
  enableInlineToolCalls?: boolean;
  inlineToolCallsOnly?: boolean;
  allowInlineToolsWithoutEnable?: boolean;
  stopOnReturn?: boolean;
  requireSubmoduleSubmit?: boolean;
  swebenchMode?: boolean;
  enableGitFiltering?: boolean;
  requireThoughtSection?: boolean;
  thoughtMissingMessage?: string;
  thoughtFooterMessage?: string;
  submitReminderMessage?: string;
  /** Only the entry file's counts. */
  budget?: Budget;
  /** The tools that wait for a person's yes. */
  approve?: readonly string[];
  /** Calls go through their provider's batch interface. No file sets it: it is an override, or set within a loop. */
  batch?: true;
  /** Only the entry file's counts. */
  sandbox?: SandboxConfig;
}

/** The settings that a run may replace. None of them names a tool or a guard, so the compiler's analysis holds for each run. */
export type Overrides = Pick<
  Config,
  | "model"
  | "apiBase"
  | "temperature"
  | "maxTokensPerStep"
  | "maxToolCallsPerStep"
  | "contextThreshold"
  | "batch"
>;

/** Where the code that a model wrote runs, and within what limits. */
export interface SandboxConfig {
  image?: string;
  /** A running container of the user's, in place of a new one. */
  container?: string;
  /** Such as `512m` or `2g`. */
  memory?: string;
  processes?: number;
  /** The seconds that one command may take. */
  timeout?: number;
}

/** What a whole run may spend before it pauses. */
export interface Budget {
  usd?: number;
  /** Input and output together. */
  tokens?: number;
  /** Model calls. */
  calls?: number;
  /** Seconds of running. */
  time?: number;
}

export const DEFAULTS = {
  model: DEFAULT_MODELS.chat,
  maxToolCallsPerStep: 10,
  maxTokensPerStep: 100_000,
  contextThreshold: 0.6,
  maxIterations: 25,
  maxModuleDepth: 10,
  maxWorkers: 8,
  concurrency: 32,
} as const;

/** The config in force inside a module. */
export function inheritConfig(caller: Config, own: Config): Config {
  return {
    ...caller,
    ...own,
    modelKwargs: { ...caller.modelKwargs, ...own.modelKwargs },
    // A module cannot lift its caller's guard.
    approve: [...(caller.approve ?? []), ...(own.approve ?? [])],
    stopOnReturn: true,
    requireSubmoduleSubmit: false,
  };
}

/** Where tools see the run's workspace. */
export const WORKSPACE = "/workspace";
/** The folder in the workspace that workflows are told to write to. It holds no run id, so that a replay matches. */
export const OUTPUTS = "outputs";

/** The `${NAME}`s that every run has. */
export const RUN_VARIABLES: readonly string[] = Object.keys(runVariables(""));

export function runVariables(runId: string): Record<string, string> {
  return {
    AGENTSPEX_RUN_ID: runId,
    AGENTSPEX_RUN_SANDBOX_DIR: OUTPUTS,
    AGENTSPEX_RUN_SANDBOX_DIR_ABS: `${WORKSPACE}/${OUTPUTS}`,
    AGENTSPEX_RUN_HOST_DIR: `${WORKSPACE}/${OUTPUTS}`,
  };
}
