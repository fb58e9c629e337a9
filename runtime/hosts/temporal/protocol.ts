/**
 * Everything that passes through Temporal. Requests, results and files go through the store, so a history holds only
 * their names. Field and activity names here are stored in histories, and must not change.
 */

import type { Question } from "../../journal/entries.js";
import type { Outcome } from "../run/index.js";

/** The workflows are the same for every program, so any worker serves this queue. The number is the protocol's version. */
export const WORKFLOW_QUEUE = "spexc-1";
export const NAMES = { run: "spexcRun", dispatch: "dispatch", answer: "answer", status: "status" } as const;

/** Only the workers that have exactly this program serve its queue. */
export function queueOf(name: string, hash: string): string {
  return `spexc/${name.slice(0, 100)}/${hash}`;
}

export function childIdOf(run: string, branch: string): string {
  return `${run}/${branch}`;
}

/** What `spexc run` asks for. */
export interface Job {
  /** The workflow's id, which is also its folder in the store. */
  readonly run: string;
  readonly queue: string;
  /** The name of the payload that holds the `RunRequest`. */
  readonly order: string;
  /** A stored reply is reused only within the same epoch, which lasts until the run pauses or ends. */
  readonly epoch: string;
}

/** One period in which one worker owns a run. That worker, the owner, runs the program's code and holds its workspace. */
export interface WorkerLease {
  readonly id: string;
  /** The queue that only the owner serves. */
  readonly home: string;
}

/** What one execution of the workflow passes to the next. */
export interface RunState {
  readonly job: Job;
  readonly stay?: WorkerLease;
  readonly backlog?: readonly Dispatch[];
  readonly questions?: readonly Waiting[];
  /** How many owners in a row were lost before they had finished a call. */
  readonly losses?: number;
}

/** Any worker may take it. A `command` is a tool call that can run on a copy of the workspace. */
export interface RelocatableCall {
  readonly kind: "model" | "command";
  readonly id: string;
  readonly label: string;
  /** The name of the payload that holds the request. */
  readonly request: string;
}

/** A call that the owner makes, so only its id is sent. A `series` is a chain of quick calls that share one activity. */
export interface OwnerCall {
  readonly kind: "tool" | "series";
  readonly id: string;
  readonly label: string;
}

/** The payload `parcel` holds the whole question. `prompt` is the start of its text. */
export interface Asked extends Pick<Question, "about" | "prompt"> {
  readonly id: string;
  readonly parcel: string;
}

export interface Waiting extends Asked {
  readonly answer?: AnswerSignal;
  /** The owner has been told that there is no answer yet. */
  readonly isPutOff?: boolean;
}

/** The signal that answers a question. Null means that there is no answer yet: the run takes the default, or pauses. */
export interface AnswerSignal {
  readonly id: string;
  readonly text: string | null;
  /** The text is the name of a payload. `spexc run` sends an input this way, since it may be large or hold a key. */
  readonly isStored?: boolean;
}

/** A signal from the owner to its workflow. With a `branch`, it is for the child workflow of that module call. */
export type Dispatch = { readonly branch?: string } & (
  | RelocatableCall
  | OwnerCall
  | { readonly kind: "question"; readonly question: Asked }
  /** The call or question is no longer wanted. */
  | { readonly kind: "drop"; readonly id: string }
  /** Start nothing more. */
  | { readonly kind: "close" }
  /** Start nothing more, and the owner is gone. */
  | { readonly kind: "cut" }
);

export interface Status {
  readonly queue: string;
  readonly stay?: string;
  readonly questions: readonly Asked[];
  /** Set while the run is paused for an answer. */
  readonly pause?: Ending;
}

/** The journal has the rest of the `Outcome`. */
export interface Ending extends Pick<
  Outcome,
  "status" | "message" | "failure" | "spentLimit" | "isResumable" | "reused"
> {
  readonly kind: "ended";
  readonly stay: string;
  /** The ids of the first questions that paused the run. */
  readonly waitsFor: readonly string[];
}

/** The run could not start, and nothing was changed. */
export interface Refusal {
  readonly kind: "refused";
  readonly message: string;
  readonly isUsage: boolean;
}

/** How a lease ends. After `left`, another worker continues the run. */
export type LeaseEnd = Ending | Refusal | { readonly kind: "left"; readonly reason: string };

/** On a program's queue. */
export interface ProgramActivities {
  /** Returns the queue of the worker that takes this activity, which becomes the owner. */
  findHome(): Promise<string>;
  /** These return false if the reply must still be delivered to the owner. */
  askModel(job: Job, lease: WorkerLease, call: RelocatableCall): Promise<boolean>;
  runCommand(job: Job, lease: WorkerLease, call: RelocatableCall): Promise<boolean>;
}

/** On an owner's queue. */
export interface OwnerActivities {
  /** Lasts as long as the lease. Its heartbeat shows that the owner is alive. */
  runProgram(job: Job, lease: WorkerLease, isNew: boolean): Promise<LeaseEnd>;
  deliverReply(lease: WorkerLease, id: string): Promise<void>;
  deliverAnswer(lease: WorkerLease, answer: AnswerSignal): Promise<void>;
  callTool(lease: WorkerLease, id: string): Promise<void>;
  callSeries(lease: WorkerLease, id: string): Promise<void>;
}
