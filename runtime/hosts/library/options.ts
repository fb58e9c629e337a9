import type { Budget, Overrides } from "../../core/index.js";
import type { Env } from "../../files/env.js";
import type { Question as RecordedQuestion } from "../../journal/entries.js";
import type { SandboxKind } from "../../sandbox/sandbox.js";
import type { Store } from "../../storage/store.js";
import type { GivenAnswer } from "../run/index.js";

export interface StoreOption {
  /** Where runs are kept, from `openStore`. Each `runDir` and `folder` is then a path in it. This machine's folders, if absent. */
  readonly store?: Store;
}

/** The settings of a run and of its tools. */
export interface Options extends StoreOption {
  /** Stops the run, which can be resumed. */
  readonly signal?: AbortSignal;
  /** Keys, addresses and `${NAME}`s, in place of `process.env`. No `.env` file is read. */
  readonly env?: Env;
  /** Settings that override those of every file, such as `model`. */
  readonly overrides?: Overrides;
  /** Each limit here replaces that of `config.budget`. */
  readonly budget?: Budget;
  /** The maximum number of model calls in flight. */
  readonly concurrency?: number;
  /** Pauses the run while a provider works on a batch, in place of waiting. */
  readonly pausesForBatches?: boolean;
  /** The longest wait that the run sleeps through, in seconds. It pauses for a longer one. 60, if absent. */
  readonly longestSleep?: number;
  /** A file of scripted replies, in place of a model. */
  readonly replies?: string;
  /** Asks a person. With no answer the run takes the default, or pauses. */
  readonly ask?: (
    question: Question,
    signal?: AbortSignal,
  ) => string | undefined | Promise<string | undefined>;

  /** The files that the program names under `tools`. A module's functions run in this thread, and a URL's in another. */
  readonly functions?: readonly object[] | readonly URL[];
  /** Where the program's MCP servers start and its default files are: the folder of its YAML file. The current folder, if absent. */
  readonly sourceFolder?: string;
  readonly sandbox?: SandboxKind;
  /** Lets code in the sandbox reach the network. */
  readonly allowNetwork?: boolean;
  /** The private hosts that fetching and the browser may reach, each as `host` or `host:port`. */
  readonly allowedHosts?: readonly string[];
  /** Files or folders for tools to see, each as `PATH[:NAME][:rw]`. */
  readonly mounts?: readonly string[];
  /** A folder to use in place of the run folder's `workspace`. */
  readonly workspace?: string;
}

export interface StartOptions extends Options {
  /** Holds the journal and the workspace. A new folder in `.spexc/runs`, if absent. */
  readonly runDir?: string;
  /** An old run's folder, whose valid results this run reuses. */
  readonly replay?: string;
}

export interface ResumeOptions extends Options {
  readonly runDir: string;
  readonly answers?: readonly GivenAnswer[];
  /** Runs the failed items of a loop again, and what follows the loop. The items that succeeded keep their results. */
  readonly retryFailed?: boolean;
}

export interface FolderOptions extends StoreOption {
  /** The folder that holds the runs' folders. `.spexc/runs` or the top of `store`, if absent. */
  readonly folder?: string;
}

export interface PruneOptions extends FolderOptions {
  /** How long ago a run last wrote anything, such as `30d`. */
  readonly olderThan: string;
  /** `done`, `partial` and `failed`, if absent. A run that a process is running is never removed. */
  readonly statuses?: readonly string[];
  /** Removes nothing, and returns what would go. */
  readonly dryRun?: boolean;
}

export interface DueOptions extends Options {
  /** Only the runs below this folder. If absent, all in `store`, or all that were started from the current folder. */
  readonly folder?: string;
  /** Also removes the runs directly in `folder`, or in the default one, that finished longer ago than this, such as `30d`. */
  readonly keep?: string;
  /** How many runs go on at a time. 8, if absent. */
  readonly maxRuns?: number;
}

export interface Question extends Pick<RecordedQuestion, "about" | "prompt"> {
  readonly id: string;
  /** The words that answer it. An `input` has none, and takes any text. */
  readonly choices?: readonly string[];
}
