import { messageOf } from "../../../core/index.js";
import { KeyedQueue } from "../../keyed-queue.js";
import { jsonOf } from "../http.js";
import type { Log } from "../served.js";
import { Feeds } from "./feed.js";
import { isActive, noSuchRun, versionsNeededBy, viewOf, type RecordStore, type RunRecord } from "./record.js";
import { StoppedRuns, type Summary } from "./stopped.js";

const MANY_RUNS = 10_000;

/** Every run of a server. Only active and unsaved records are kept in memory. The others are loaded on demand. */
export class RunRegistry {
  private summaries = new Map<string, Summary>();
  private readonly held = new Map<string, RunRecord>();
  readonly writes = new KeyedQueue();
  readonly feeds = new Feeds();
  /** Whether the store has a run that is not among these, which may be read again later. */
  private hasUnreadable = false;

  private readonly stopped: StoppedRuns;

  constructor(readonly records: RecordStore) {
    this.stopped = new StoppedRuns(records.store, `${records.folder}.stopped.jsonl`);
  }

  /** Reads what an earlier server left. */
  async load(log: Log): Promise<void> {
    const ids = await this.records.ids();
    if (ids.length >= MANY_RUNS) await collectGarbage();
    const known = (this.summaries = await this.stopped.open(ids));
    for (const id of ids.filter((each) => !known.has(each))) {
      try {
        const run = await this.records.read(id);
        if (run) known.set(id, summaryOf(run));
        if (run && !isActive(run)) await this.stopped.add(summaryOf(run));
      } catch (error) {
        this.hasUnreadable = true;
        log(`warning: the record in ${this.records.runDir(id)} cannot be read: ${messageOf(error)}`);
      }
    }
    if (ids.length >= MANY_RUNS) await collectGarbage();
  }

  /** Oldest first. */
  get all(): Summary[] {
    return Array.from(this.summaries.values(), (summary) => this.held.get(summary.id) ?? summary).toSorted(
      (a, b) => Number(a.createdAt > b.createdAt) - Number(a.createdAt < b.createdAt),
    );
  }

  get activeCount(): number {
    return [...this.held.values()].filter(isActive).length;
  }

  has(id: string): boolean {
    return this.summaries.has(id);
  }

  summary(id: string): Summary {
    return this.held.get(id) ?? this.summaries.get(id) ?? noSuchRun(id);
  }

  /** The versions that runs may go on with. Undefined if that is not known. */
  async neededVersions(): Promise<Set<string | undefined> | undefined> {
    if (this.hasUnreadable) return undefined;
    const needed = versionsNeededBy(this.all);
    // Until a run's end is stored, a crash would leave it in need of its version.
    await this.writes.settled();
    return needed;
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
    const { id } = run;
    const isListed = this.summaries.has(id) && !this.held.has(id);
    this.hold(run);
    return this.writes.add(id, async () => {
      if (isListed) await this.stopped.drop(id);
      await this.records.write(run);
      if (this.writes.sizeOf(id) > 1 || isActive(run) || !this.held.delete(id)) return;
      await this.stopped.add(summaryOf(run));
    });
  }

  /** Deletes a run that is finished. It is unknown from the moment of the call. */
  async remove(id: string): Promise<void> {
    this.forget(id);
    // A write that is still in flight would bring the record back.
    await this.writes.settled(id);
    await this.stopped.drop(id);
    await this.records.remove(id);
  }

  async close(): Promise<void> {
    await this.writes.settled();
    await this.stopped.close();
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

function summaryOf({ id, workflow, version, status, createdAt, thread }: RunRecord): Summary {
  return { id, workflow, version, status, createdAt, thread };
}

/** Compiling, and reading many runs, leave more garbage than there are summaries. V8 keeps it for as long as the heap is far from its limit. */
async function collectGarbage(): Promise<void> {
  const session = new (await import("node:inspector/promises")).Session();
  session.connect();
  await session.post("HeapProfiler.collectGarbage");
  session.disconnect();
}
