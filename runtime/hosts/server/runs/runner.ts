import type { Store } from "../../../storage/store.js";
import type { Metrics } from "../metrics.js";
import type { Log, RunSettings, ServedWorkflow, WorkflowVersion } from "../served.js";
import type { FeedEvent } from "./feed.js";
import type { RunPrograms } from "./programs.js";
import type { RecordStore, RunRecord } from "./record.js";
import type { Summary } from "./stopped.js";

export interface RunnerOptions {
  readonly store: Store;
  readonly folder: string;
  readonly workflows: ReadonlyMap<string, ServedWorkflow>;
  /** Loads what an earlier server stored of a workflow. */
  readonly loadWorkflow: (stored: string) => Promise<WorkflowVersion>;
  readonly settings: RunSettings;
  /** Other processes use the folder at the same time. */
  readonly isShared?: boolean;
  readonly metrics?: Metrics;
  readonly log: Log;
}

/** A run as it is now, and its events since the last update. */
export interface Update {
  readonly run: RunRecord;
  readonly events: readonly FeedEvent[];
}

/** Keeps a server's runs and has them advanced: by this process, or by workers. */
export interface Runner {
  readonly workflows: RunnerOptions["workflows"];
  readonly records: RecordStore;
  readonly programs: RunPrograms;

  /** Oldest first. `asker` keeps only the runs of that person's threads. */
  list(asker?: string): Promise<Summary[]>;
  /** A copy of the record, as it is stored or about to be. */
  find(id: string): Promise<RunRecord | undefined>;
  /** Throws a `Problem` if no more runs can be queued. */
  checkRoom(): void;
  /** Stores and queues a run. False if its id is taken. `prepare` stores what the run needs first. */
  create(run: RunRecord, prepare?: () => Promise<void>): Promise<boolean>;
  /** Changes the current record, and queues the run if that makes it active. `change` may be called more than once. */
  update(id: string, change: (run: RunRecord) => void): Promise<void>;
  /** Resumes the run if a wait of it may be over, after `send` has stored an event. */
  wakeAfter(id: string, send: () => Promise<unknown>): Promise<void>;
  /** Ends the run, unless it is finished or completes meanwhile. */
  cancel(id: string): Promise<void>;
  /** Throws a `Problem` unless the run is finished. */
  remove(id: string): Promise<void>;
  /** Moves a run that is not active to the current program, between two attempts. Returns why it cannot, if it cannot. */
  upgrade(id: string, isDryRun?: boolean): Promise<string | undefined>;
  /** The run, once it has paused or finished, or when the signal fires. */
  stopped(id: string, signal: AbortSignal): Promise<RunRecord>;
  /** An update at once, with the events after this id, and one at each change, until the run is removed or the signal fires. */
  follow(id: string, after: number, signal: AbortSignal): AsyncIterable<Update>;
}
