import { join } from "node:path";
import type { Budget, Value, ValueMap } from "../../../core/index.js";
import type { ItemReport, Question as RecordedQuestion, Warning } from "../../../journal/entries.js";
import { markedIn, marking, withMarksFilled } from "../../../journal/format-1.js";
import type { Spend } from "../../../journal/history.js";
import { unpackValue } from "../../../journal/values.js";
import type { Store } from "../../../storage/store.js";
import type { Question } from "../../library/options.js";
import { removeEverywhere } from "../../retention/runs.js";
import { RECORD } from "../../run-folders.js";
import { loadEnv } from "../../setup/environment.js";
import type { Waiting } from "../../suspension.js";
import { Problem } from "../http.js";

export const STATUSES = ["queued", "running", "paused", "done", "partial", "failed", "cancelled"] as const;
export type Status = (typeof STATUSES)[number];

/** What the server knows of a run beyond its journal. It is stored before a caller hears of the run. */
export interface RunRecord {
  readonly id: string;
  readonly workflow: string;
  /** The hash of the program that it runs on. Absent in a run of spexc 0.1.0, until it fits some program. */
  version?: string;
  readonly createdAt: string;
  /** When a replica or a worker last changed it. */
  changedAt?: number;
  /** Packed, as is the result. */
  readonly inputs: Value;
  /** Nobody will answer a question, so one with a default takes it. */
  readonly isUnattended?: boolean;
  readonly thread?: Thread;
  /** That of the schedule that started it, in which it reads the clock. */
  readonly timezone?: string;
  status: Status;
  isCancelling?: boolean;
  /** The next attempt runs the failed items again. */
  retryFailed?: boolean;
  budget?: Budget;
  questions: readonly OpenQuestion[];
  /** The answers that the run has not used yet, by `seal`, which identifies the question. */
  answers: Record<string, string>;
  usage: Spend;
  warnings?: readonly Warning[];
  failures?: readonly ItemReport[];
  result?: Value;
  message?: string;
  spentLimit?: keyof Budget;
  /** The events and times that a paused run waits for. */
  waits?: readonly Waiting[];
}

export interface OpenQuestion extends Question, Pick<RecordedQuestion, "until" | "schema" | "hasDefault"> {
  /** Identifies the exact request, so that after a change to the program an approval cannot apply to a different one. */
  readonly seal: string;
}

/** Where a run was started in a chat service, and where its questions and result are posted. */
export interface Thread {
  readonly service: "slack" | "discord";
  readonly channel: string;
  /** The message under which to answer. */
  readonly parent: string;
  /** The same for every message that may answer the run's questions. */
  readonly asker: string;
  /** The ids of the messages that the run has handled, since a service may deliver one twice. */
  readonly heard: string[];
  /** The run has stopped, and the thread has not been told. */
  hasNews?: boolean;
}

export function isActive({ status }: Pick<RunRecord, "status">): boolean {
  return status === "queued" || status === "running";
}

export function isFinished(run: Pick<RunRecord, "status">): boolean {
  return !isActive(run) && run.status !== "paused";
}

export function hasResult({ status }: Pick<RunRecord, "status">): boolean {
  return status === "done" || status === "partial";
}

/** A run with failed items may run them again. */
export function versionsNeededBy(
  runs: readonly Pick<RunRecord, "status" | "version">[],
): Set<string | undefined> {
  return new Set(runs.filter(({ status }) => status !== "done").map(({ version }) => version));
}

export function requeue(run: RunRecord): void {
  Object.assign(run, { status: "queued", message: undefined, spentLimit: undefined, waits: undefined });
}

export function noSuchRun(id: string): never {
  throw new Problem(404, `there is no run ${id}`);
}

export function checkRemovable(run: Pick<RunRecord, "status">): void {
  if (!isFinished(run)) throw new Problem(409, "the run is not finished. Cancel it first");
}

/** A run as callers see it. */
export function viewOf(run: RunRecord): ValueMap {
  const { id, workflow, status, createdAt, usage, warnings = [], failures = [], message, spentLimit } = run;
  return {
    id,
    workflow,
    status,
    createdAt,
    ...(hasResult(run) && { result: unpackValue(run.result ?? null) }),
    ...(failures.length > 0 && { failures }),
    ...(message !== undefined && { message }),
    ...(spentLimit && { spentLimit }),
    ...(run.waits?.length && { waits: run.waits }),
    questions: run.questions.map(({ id, about, prompt, choices }) => ({
      id,
      about,
      prompt,
      ...(choices && { choices }),
    })),
    warnings,
    usage: { ...usage, usd: usage.usd ?? null },
  };
}

/** A server's runs in the store, each with its record beside its journal. */
export class RecordStore {
  private readonly env = loadEnv("", "");
  /** By run: the keys that spexc 0.1.0 masked in its record, which stay masked when that is written again. */
  private readonly marks = new Map<string, readonly string[]>();
  /** Holds a marker for each run whose removal has begun and not finished. */
  private readonly removals: string;

  constructor(
    readonly store: Store,
    readonly folder: string,
  ) {
    this.removals = `${folder}.deleted`;
  }

  runDir(id: string): string {
    return join(this.folder, id);
  }

  async ids(): Promise<string[]> {
    return (await this.store.list(this.folder)).filter((name) => !name.startsWith("."));
  }

  async read(id: string, file: string = RECORD): Promise<RunRecord | undefined> {
    const json = (await this.store.load(join(this.folder, id, file)))?.toString();
    if (json === undefined) return undefined;
    const names = markedIn(json);
    if (names.length > 0) this.marks.set(id, names);
    return JSON.parse(withMarksFilled(json, this.env));
  }

  write(run: RunRecord): Promise<void> {
    return this.store.put(join(this.folder, run.id, RECORD), this.textOf(run));
  }

  /** False if the file exists. */
  create(run: RunRecord, file: string = RECORD): Promise<boolean> {
    return this.store.create(join(this.folder, run.id, file), this.textOf(run));
  }

  /** A later run with the same idempotency key has the same id, and must find nothing that a crash has left. */
  async remove(id: string): Promise<void> {
    await this.store.put(join(this.removals, id), "");
    await this.finishRemoval(id);
  }

  unfinishedRemovals(): Promise<string[]> {
    return this.store.list(this.removals);
  }

  async isBeingRemoved(id: string): Promise<boolean> {
    return (await this.store.stat(join(this.removals, id))) !== undefined;
  }

  async finishRemoval(id: string): Promise<void> {
    this.marks.delete(id);
    await this.store.remove(join(this.folder, id, RECORD));
    await removeEverywhere(this.store, this.runDir(id));
    await this.store.remove(join(this.removals, id));
  }

  private textOf(run: RunRecord): string {
    return marking(this.marks.get(run.id) ?? [], this.env)(JSON.stringify(run));
  }
}
