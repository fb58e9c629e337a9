import { pass, polls } from "../../waits/time.js";
import { jsonOf, Problem } from "../http.js";
import { applyEnding, reportStop } from "../runs/ending.js";
import { RunPrograms } from "../runs/programs.js";
import {
  checkRemovable,
  isActive,
  isFinished,
  noSuchRun,
  RecordStore,
  versionsNeededBy,
  viewOf,
  type RunRecord,
} from "../runs/record.js";
import type { Runner, RunnerOptions, Update } from "../runs/runner.js";
import type { Summary } from "../runs/stopped.js";
import { FLUSH_MS, StoredFeed } from "./feed.js";
import { SharedRecords, wake, type SharedRecord } from "./records.js";
import type { Tasks } from "./tasks.js";

/** A worker that is alive stops a run sooner than this. */
const CANCEL_MS = 5000;

/** Keeps nothing of a run in memory, and has workers advance it. */
export class SharedRunner implements Runner {
  readonly workflows: Runner["workflows"];
  readonly records: RecordStore;
  readonly shared: SharedRecords;
  readonly programs: RunPrograms;

  constructor(
    private readonly tasks: Tasks,
    private readonly options: RunnerOptions,
  ) {
    this.workflows = options.workflows;
    this.records = new RecordStore(options.store, options.folder);
    this.shared = new SharedRecords(this.records);
    this.programs = new RunPrograms(async () => versionsNeededBy(await this.list()), options);
  }

  async list(asker?: string): Promise<Summary[]> {
    const summaries = await this.shared.list(asker);
    if (asker === undefined) return summaries;
    return (await Promise.all(summaries.map(({ id }) => this.find(id)))).filter((run) => run !== undefined);
  }

  async find(id: string): Promise<SharedRecord | undefined> {
    const run = await this.shared.read(id);
    return run?.isRemoved ? undefined : run;
  }

  /** The queue is Temporal's, and has no limit. */
  checkRoom(): void {}

  async create(run: RunRecord, prepare?: () => Promise<void>): Promise<boolean> {
    const { id } = run;
    if ((await this.shared.read(id))?.isRemoved || (await this.records.isBeingRemoved(id)))
      throw new Problem(409, "the run with this key is being deleted");
    await prepare?.();
    return await this.tasks.startAfter(["run", id], () => this.shared.create(run));
  }

  async update(id: string, change: (run: SharedRecord) => void): Promise<void> {
    await this.tasks.startAfter(["run", id], () => this.shared.change(id, change));
  }

  async wakeAfter(id: string, send: () => Promise<unknown>): Promise<void> {
    await this.tasks.startAfter(["run", id], async () => {
      await send();
      await this.shared.change(id, wake);
    });
  }

  async cancel(id: string): Promise<void> {
    const ending = { status: "cancelled" } as const;
    let ended: RunRecord | undefined;
    await this.update(id, (run) => {
      ended = run.status === "running" || isFinished(run) ? undefined : run;
      if (ended) applyEnding(run, ending);
      else if (run.status === "running") run.isCancelling = true;
    });
    if (ended) reportStop(ended, ending, this.options);
    else await this.stopped(id, AbortSignal.timeout(CANCEL_MS));
  }

  async remove(id: string): Promise<void> {
    const mark = (run: SharedRecord): void => void (checkRemovable(run), (run.isRemoved = true));
    await this.tasks.startAfter(["run", id], async () =>
      this.shared.remove(await this.shared.change(id, mark)),
    );
    this.programs.release();
  }

  upgrade(id: string, isDryRun?: boolean): Promise<string | undefined> {
    return this.tasks.ask(["run", id], "upgrade", isDryRun);
  }

  async stopped(id: string, signal: AbortSignal): Promise<RunRecord> {
    let run: RunRecord | undefined;
    for await (const _ of polls(signal)) if (!(run = await this.find(id)) || !isActive(run)) break;
    return run ?? noSuchRun(id);
  }

  /** A status is no stored event: it is told whenever the record shows another. */
  async *follow(id: string, after: number, signal: AbortSignal): AsyncGenerator<Update> {
    const feed = new StoredFeed(this.records.store, this.records.runDir(id));
    let [cursor, told] = [after, ""];
    while (!signal.aborted)
      for await (const _ of polls(signal)) {
        // A worker stores a run's events before its end.
        const run = await this.find(id);
        if (!run) return;
        if (told === "" && !isFinished(run)) await feed.noteFollower();
        const events = await feed.after(cursor);
        const last = events.at(-1)?.id ?? cursor;
        const state = `${run.status} ${run.listedAt}`;
        const status = { kind: "status", json: jsonOf(viewOf(run)) };
        if (state !== told && isActive(run)) events.unshift({ ...status, id: cursor });
        else if (state !== told) events.push({ ...status, id: last });
        [cursor, told] = [last, state];
        if (events.length === 0) continue;
        yield { run, events };
        await pass(FLUSH_MS, signal);
        break;
      }
  }
}
