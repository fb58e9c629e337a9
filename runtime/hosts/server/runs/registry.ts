import { messageOf } from "../../../core/index.js";
import { jsonOf, Problem } from "../http.js";
import type { Log } from "../served.js";
import type { Feeds } from "./feed.js";
import { isActive, viewOf, type RecordStore, type RunRecord } from "./record.js";

export type Summary = Pick<RunRecord, "id" | "workflow" | "status" | "createdAt" | "thread">;

/** Every run of a server. Only active and unsaved records are kept in memory. The others are loaded on demand. */
export class RunRegistry {
  private readonly summaries = new Map<string, Summary>();
  private readonly held = new Map<string, RunRecord>();
  private readonly writes = new Map<string, Promise<void>>();

  constructor(
    readonly records: RecordStore,
    private readonly feeds: Feeds,
  ) {}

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
    const write = this.written(run.id).then(async () => {
      await this.records.write(run);
      if (this.writes.get(run.id) !== write) return;
      this.writes.delete(run.id);
      if (!isActive(run)) this.held.delete(run.id);
    });
    this.writes.set(run.id, write);
    return write;
  }

  /** Waits for the run's writes so far, whether or not they succeed. */
  async written(id: string): Promise<void> {
    await this.writes.get(id)?.catch(() => {});
  }

  async flush(): Promise<void> {
    await Promise.allSettled(this.writes.values());
  }

  /** Sends the run's status to its followers. */
  announce(run: RunRecord): void {
    this.feeds.add(run.id, "status", jsonOf(viewOf(run)));
    if (!isActive(run)) this.feeds.expire(run.id);
  }

  forget(id: string): void {
    for (const each of [this.summaries, this.held, this.writes]) each.delete(id);
    this.feeds.forget(id);
  }
}

function summaryOf({ id, workflow, status, createdAt, thread }: RunRecord): Summary {
  return { id, workflow, status, createdAt, thread };
}
