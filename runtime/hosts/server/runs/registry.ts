import { messageOf } from "../../../core/index.js";
import { KeyedQueue } from "../../keyed-queue.js";
import { jsonOf, Problem } from "../http.js";
import type { Log } from "../served.js";
import { Feeds } from "./feed.js";
import { isActive, viewOf, type RecordStore, type RunRecord } from "./record.js";

export type Summary = Pick<RunRecord, "id" | "workflow" | "status" | "createdAt" | "thread">;

/** Every run of a server. Only active and unsaved records are kept in memory. The others are loaded on demand. */
export class RunRegistry {
  private readonly summaries = new Map<string, Summary>();
  private readonly held = new Map<string, RunRecord>();
  readonly writes = new KeyedQueue();
  readonly feeds = new Feeds();

  constructor(readonly records: RecordStore) {}

  /** Reads what an earlier server left. */
  async load(log: Log): Promise<void> {
    const found: Summary[] = [];
    for (const id of await this.records.ids()) {
      try {
        const run = await this.records.read(id);
        if (run) found.push(summaryOf(run));
      } catch (error) {
        log(`warning: the record in ${this.records.runDir(id)} cannot be read: ${messageOf(error)}`);
      }
    }
    for (const summary of found.toSorted((a, b) => a.createdAt.localeCompare(b.createdAt)))
      this.summaries.set(summary.id, summary);
  }

  /** Oldest first. */
  get all(): Summary[] {
    return [...this.summaries.values()].map((summary) => this.held.get(summary.id) ?? summary);
  }

  get activeCount(): number {
    return [...this.held.values()].filter(isActive).length;
  }

  has(id: string): boolean {
    return this.summaries.has(id);
  }

  summary(id: string): Summary {
    const summary = this.held.get(id) ?? this.summaries.get(id);
    if (!summary) throw new Problem(404, `there is no run ${id}`);
    return summary;
  }

  /** The record as it is now, for reading. */
  get(id: string): Promise<RunRecord> {
    return this.withRecord(id, (run) => ({ ...run }));
  }

  /** Calls `action` with the current record. To change it, do so and call `save` before the action's first `await`. */
  async withRecord<T>(id: string, action: (run: RunRecord) => T | Promise<T>): Promise<T> {
    const before = this.summary(id);
    const run = this.held.get(id) ?? (await this.records.read(id));
    // Each save replaces the summary, so this detects one that came during the read.
    if (this.summary(id) !== before) return await this.withRecord(id, action);
    if (!run) throw new Error(`the record in ${this.records.runDir(id)} is missing`);
    return await action(run);
  }

  hold(run: RunRecord): void {
    this.held.set(run.id, run);
    this.summaries.set(run.id, summaryOf(run));
  }

  save(run: RunRecord): Promise<void> {
    this.hold(run);
    return this.writes.add(run.id, async () => {
      await this.records.write(run);
      if (this.writes.sizeOf(run.id) === 1 && !isActive(run)) this.held.delete(run.id);
    });
  }

  /** Sends the run's status to its followers. */
  announce(run: RunRecord): void {
    this.feeds.add(run.id, "status", jsonOf(viewOf(run)));
    if (!isActive(run)) this.feeds.expire(run.id);
  }

  forget(id: string): void {
    this.summaries.delete(id);
    this.held.delete(id);
    this.feeds.forget(id);
  }
}

function summaryOf({ id, workflow, status, createdAt, thread }: RunRecord): Summary {
  return { id, workflow, status, createdAt, thread };
}
