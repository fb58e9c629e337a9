import type {
  Budget,
  Overrides,
  Effect,
  RunEvent,
  StepFailure,
  StepInfo,
  Usage,
  Value,
  ValueMap,
} from "../../core/index.js";
import type { Env } from "../../files/env.js";
import type { End, ItemReport, Question, Setup, Warning } from "../../journal/entries.js";
import type { Spend } from "../../journal/history.js";
import type { BatchQueue } from "./provider-batches/queue.js";
import type { Model } from "../../model/model.js";
import type { Mount } from "../../sandbox/mounts.js";
import type { Store } from "../../storage/store.js";
import type { Toolbox } from "../../tools/toolbox.js";
import type { Child, Parent } from "../children/child.js";
import type { Sources } from "../files/source.js";
import type { Wait, Waiting } from "../suspension.js";
import type { Time } from "../waits/time.js";
import type { Account } from "./budget.js";

/** On resume, what is left out here is as the run had it. A replay inherits its id, inputs and overrides likewise. */
export interface RunOptions {
  /** Where the run is kept. This machine's folders, if absent. */
  readonly store?: Store;
  /** The run's key in the store, and the local folder of its workspace. */
  readonly runDir: string;
  /** Continues the run in `runDir`, in place of starting one. */
  readonly resume?: boolean;
  /** With `resume`: runs the failed items again, and what follows their loop. */
  readonly retryFailed?: boolean;
  /** For a new run. Workflows see it as `${AGENTSPEX_RUN_ID}`. */
  readonly runId: string;
  /** Any text that changes when the program does, such as a hash of its code. */
  readonly program: string;
  /** The files that the program was compiled from. The run stores them, so that it can be shown after an edit. */
  readonly programCopy?: string | Uint8Array;
  readonly inputs?: ValueMap;
  /** Where the content of the inputs' files is. `readFileInputs` makes both. */
  readonly sources?: Sources;
  /** The folders and patterns that gave them, in which a later process looks for new files. */
  readonly searches?: Setup["searches"];
  /** Where the paths of default files start. The current folder, if absent. */
  readonly sourceFolder?: string;
  readonly overrides?: Overrides;
  /** Each limit here replaces that of `config.budget`. */
  readonly budget?: Budget;
  readonly replay?: Setup["replay"];
  /** Fails rather than call a model, a tool or a person. */
  readonly offline?: boolean;
  /** A folder to use in place of the run folder's `workspace`. */
  readonly workspace?: string;
  /** Each replaces the run's mount of the same name. */
  readonly mounts?: readonly Mount[];
  /** Host paths, such as `.env` files, that the run keeps no copy of even if they are in its workspace. */
  readonly privatePaths?: readonly string[];
  /** Marks the run as scripted, with the file's path. */
  readonly replies?: string;
  /** The maximum number of model calls in flight. */
  readonly concurrency?: number;
  /** For a paused run's questions. */
  readonly answers?: readonly GivenAnswer[];
  /** Stops the run, which can be resumed. */
  readonly signal?: AbortSignal;
  /** If present, `signal` only keeps new calls from starting, and those in flight may finish until this fires. */
  readonly deadline?: AbortSignal;
  /** An account that several runs share. A paid call must be admitted by it as well as by the run's own. */
  readonly sharedAccount?: Pick<Account, "pay" | "payForTool">;
  /** Pauses the run at an isolated call, and lists the child in the outcome, for the host to pass to `runChild`. */
  readonly handsOverChildren?: boolean;
  /** Has such a child run at once, and returns whether it will be. The run then pauses only once its children are slow to end. */
  readonly startChild?: (child: Child) => Promise<boolean>;
  /** Present in the run of a child. */
  readonly parent?: Parent;
  /** Pauses the run while a provider works on a batch, in place of waiting. */
  readonly pausesForBatches?: boolean;
  /** For runs that share their batches. It is called at the run's first call for one. */
  readonly joinBatches?: () => BatchQueue;

  env(runId: string): Env;
  openModel(env: Env, setup: Setup): Model | Promise<Model>;
  /** It must not touch the workspace before its first call, since the folder is made after `checkReady`. */
  openTools?(
    env: Env,
    workspace: string,
    mounts: readonly Mount[] | undefined,
    /** `keyFiles` are those that a workspace of the user's came with. The rest are options of the toolbox. */
    run: { keyFiles: readonly string[]; warn: (message: string) => void; tmp: string },
  ): Toolbox | undefined | Promise<Toolbox | undefined>;
  /** Without it, or if it returns nothing, an `input` takes its default and any other suspension pauses the run. */
  readonly wait?: Wait;
  /** The clock, and how long the host sleeps before it pauses the run. The real one and a minute, if absent. */
  readonly time?: Time;
  readonly hasTimers?: Setup["hasTimers"];
  onEvent?(event: HostEvent): void;
  /** Adds `tool-call` and `tool-result` to the events. */
  readonly reportsCalls?: boolean;
  /** Called as each real call to a model begins. */
  readonly watchReply?: (effect: Effect<"model">) => ReplyWatcher | undefined;
}

export interface ReplyWatcher {
  add(piece: string): void;
  /** The text so far is void: its attempt has failed, or has ended in tool calls. */
  restart(): void;
  end(reply: string): void;
}

/** What a step with an `output` has received so far. It is only for display, and has not been checked. */
export type PartialEvent<Partial = Value> =
  | { kind: "partial"; step: StepInfo; value: Partial }
  /** The step asks again, so its earlier values are void. */
  | { kind: "restart"; step: StepInfo };

export type AnswerEvent =
  /** The workflow's result as it is written. It goes back to `offset` 0 only if the model's stream broke. */
  | { kind: "answer"; offset: number; piece: string }
  /** All the text so far of a reply that is the result unless it goes on to call a tool. An empty one withdraws it. */
  | { kind: "draft"; text: string };

/** `id` is the same for a call, its result and its approval. A resumed run reports its earlier calls again. */
export type CallEvent = { step: StepInfo; id: string; name: string } & (
  { kind: "tool-call"; arguments: ValueMap } | { kind: "tool-result"; value?: Value; error?: string }
);

/** The id may be left out when only one question waits. */
export interface GivenAnswer {
  readonly id?: string;
  readonly text: string;
}

/** Where a step's results came from: this run's journal, another's, or real calls. */
export type Source = "journal" | "replay" | "live";

export type HostEvent =
  | (RunEvent & { source?: Source })
  /** The next piece of a reply. It is only for display, and may belong to a try that fails. */
  | { kind: "text"; step: StepInfo; piece: string }
  | PartialEvent
  | AnswerEvent
  | CallEvent
  /** `usage` is that of the call that has just been paid for. */
  | { kind: "spend"; spend: Spend; usage?: Usage }
  | ({ kind: "progress" } & LoopProgress)
  | { kind: "notice"; message: string };

/** How far a `for_each` has come. */
export interface LoopProgress {
  readonly stepId: string;
  readonly total: number;
  readonly done: number;
  readonly failed: number;
  /** Of the whole run. */
  readonly spend: Spend;
  /** An estimate. Absent until an item has finished by real calls. */
  readonly secondsLeft?: number;
}

export interface Outcome {
  readonly status: End["status"];
  /** Null unless the run is done. */
  readonly result: Value;
  /** The result as the journal has it, with no secret that the program read. */
  readonly recordedResult?: Value;
  /** Why it is not done. */
  readonly message?: string;
  /** The step that failed, if one did. A stack means nothing on another machine, so one that ran there has a `place`. */
  readonly failure?: Pick<StepFailure, "step" | "site"> & { readonly place?: SourcePlace };
  /** The limit that paused it, if one did. */
  readonly spentLimit?: keyof Budget;
  /** False if the same command would only stop in the same way again. */
  readonly isResumable: boolean;
  /** It cannot be resumed as it is, but its failed items can be run again. */
  readonly needsRetry?: boolean;
  readonly questions: readonly Question[];
  /** The events and times that a paused run waits for. */
  readonly waits?: readonly Waiting[];
  /** The children that a paused run has handed over and waits for. */
  readonly children?: readonly Child[];
  /** Of the whole run, over all its processes, as is `spend`. */
  readonly warnings: readonly Warning[];
  readonly spend: Spend;
  /** The items that loops have listed as their `failures`. A run that is done and has some is shown as `partial`. */
  readonly failures: readonly ItemReport[];
  /** How many calls this process took from a journal, in place of making them. */
  readonly reused: number;
  /** Milliseconds of running, over all its processes. */
  readonly elapsed: number;
}

export interface SourcePlace {
  readonly file: string;
  readonly line: number;
  /** The step's type, and its name if it has one. */
  readonly label: string;
}
