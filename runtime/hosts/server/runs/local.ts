import { messageOf } from "../../../core/index.js";
import { mayBeOver } from "../../suspension.js";
import { Timers } from "../../timers.js";
import { Problem } from "../http.js";
import { RunPrograms } from "./programs.js";
import { checkRemovable, isActive, isFinished, RecordStore, requeue, type RunRecord } from "./record.js";
import { RunRegistry } from "./registry.js";
import type { Runner, RunnerOptions, Update } from "./runner.js";
import { Scheduler } from "./scheduler.js";
import type { Summary } from "./stopped.js";
import { upgradeRun } from "./upgrade.js";

const TIMERS_AT_A_TIME = 64;

export interface LocalOptions extends RunnerOptions {
  readonly maxRuns: number;
  readonly maxQueued: number;
}

/** Advances the runs in this process, which is the only one that writes their records. */
export class LocalRunner implements Runner {
  readonly workflows: Runner["workflows"];
  readonly records: RecordStore;
  readonly registry: RunRegistry;
  readonly programs: RunPrograms;
  readonly scheduler: Scheduler;
  private readonly timers: Timers;
  /** The ids that cannot be used again, since their runs are not fully removed. */
  private readonly removing = new Set<string>();

  constructor(private readonly options: LocalOptions) {
    this.workflows = options.workflows;
    this.records = new RecordStore(options.store, options.folder);
    this.registry = new RunRegistry(this.records);
    this.programs = new RunPrograms(() => this.registry.neededVersions(), options);
    this.scheduler = new Scheduler(this.registry, this.programs, options);
    this.timers = Timers.ofRuns(options.store, options.folder);
  }

  /** Resumes what an earlier server left unfinished. The caller holds the folder's lease. */
  async recover(): Promise<void> {
    const { registry, records, options } = this;
    for (const id of await records.unfinishedRemovals())
      await records.finishRemoval(id).catch((error: unknown) => {
        this.removing.add(id);
        options.log(`warning: ${messageOf(error)}`, { run: id });
      });
    await registry.load(options.log);
    await this.programs.open();
    for (const { id } of registry.all.filter((each) => isActive(each) || each.thread?.hasNews)) {
      const run = await registry.get(id);
      const fields = { run: id, program: run.workflow };
      if (!isActive(run)) this.scheduler.events.emit("stop", run);
      else if (run.isCancelling) await this.scheduler.cancel(run);
      else if (!this.programs.has(run))
        options.log(`warning: the run ${id} waits for a server that has ${run.workflow}`, fields);
      else {
        options.log(`Resuming the run ${id} of ${run.workflow}.`, fields);
        registry.hold(Object.assign(run, { status: "queued" }));
        this.scheduler.add(run);
      }
    }
    this.watchTimers();
  }

  /** From now on, resumes each sleeping run when it is due. */
  watchTimers(): void {
    this.timers.watch({
      fire: async (id) =>
        (await this.scheduler.roomForDue()) &&
        (await (this.registry.has(id) ? this.wake(id) : this.hasEnded(id))),
      onError: (error) =>
        this.options.log(`warning: a run that is due cannot be resumed: ${messageOf(error)}`),
      width: TIMERS_AT_A_TIME,
    });
  }

  async list(asker?: string): Promise<Summary[]> {
    const { all } = this.registry;
    return asker === undefined ? all : all.filter(({ thread }) => thread?.asker === asker);
  }

  async find(id: string): Promise<RunRecord | undefined> {
    // The request that started it may yet fail to record it.
    if (this.registry.has(id)) await this.registry.writes.settled(id);
    return this.registry.has(id) ? await this.registry.get(id) : undefined;
  }

  checkRoom(): void {
    const { maxRuns, maxQueued } = this.options;
    if (this.registry.activeCount >= maxRuns + maxQueued)
      throw new Problem(429, `the server is full: it runs ${maxRuns} at a time, and lets ${maxQueued} wait`);
  }

  async create(run: RunRecord, prepare?: () => Promise<void>): Promise<boolean> {
    if (prepare && this.canCreate(run.id)) await prepare();
    if (!this.canCreate(run.id)) return false;
    await this.registry.save(run).catch((error: unknown) => {
      this.registry.forget(run.id);
      throw error;
    });
    if (run.status === "queued") this.scheduler.add(run);
    return true;
  }

  update(id: string, change: (run: RunRecord) => void): Promise<void> {
    return this.registry.withRecord(id, (run) => this.change(run, change));
  }

  async wakeAfter(id: string, send: () => Promise<unknown>): Promise<void> {
    await send();
    await this.wake(id);
  }

  cancel(id: string): Promise<void> {
    return this.registry.withRecord(id, async (run) => {
      if (!isFinished(run)) await this.scheduler.cancel(run);
    });
  }

  async remove(id: string): Promise<void> {
    checkRemovable(this.registry.summary(id));
    this.removing.add(id);
    await this.registry.remove(id);
    this.removing.delete(id);
    this.programs.release();
  }

  upgrade(id: string, isDryRun?: boolean): Promise<string | undefined> {
    // An attempt that is queued meanwhile waits for this, and then finds the new version in its record.
    return this.scheduler.journals.add(id, async () =>
      upgradeRun(this, await this.registry.get(id), this.records, this.options.settings, isDryRun),
    );
  }

  async stopped(id: string, signal: AbortSignal): Promise<RunRecord> {
    while (isActive(this.registry.summary(id)) && !signal.aborted)
      await this.registry.feeds.change(id, signal);
    const run = await this.registry.get(id);
    // The status is stored before the caller sees it, so that a restart cannot contradict it.
    await this.registry.writes.settled(id);
    return run;
  }

  async *follow(id: string, after: number, signal: AbortSignal): AsyncGenerator<Update> {
    const { registry } = this;
    const { feeds } = registry;
    const unfollow = feeds.follow(id);
    let cursor = after;
    const read = (run: RunRecord): Update => ({ run: { ...run }, events: feeds.after(id, cursor) });
    try {
      while (!signal.aborted && registry.has(id)) {
        const update = await registry.withRecord(id, read);
        cursor = update.events.at(-1)?.id ?? cursor;
        yield update;
        if (registry.has(id) && feeds.after(id, cursor).length === 0) await feeds.change(id, signal);
      }
    } finally {
      unfollow();
    }
  }

  /** Calls in flight may finish until the deadline. */
  async close(deadline?: AbortSignal): Promise<void> {
    await Promise.all([this.timers.close(), this.scheduler.close(deadline)]);
    this.programs.close();
    await this.registry.close();
  }

  private canCreate(id: string): boolean {
    if (this.removing.has(id)) throw new Problem(409, "the run with this key is being deleted");
    if (this.registry.has(id)) return false;
    this.checkRoom();
    return true;
  }

  private change(run: RunRecord, change: (run: RunRecord) => void): Promise<void> {
    const wasActive = isActive(run);
    change(run);
    const saved = this.registry.save(run);
    if (isActive(run) && !wasActive) {
      this.registry.announce(run);
      this.scheduler.add(run);
    }
    return saved;
  }

  /** Resumes a run if a wait of it may be over. Returns false if that must be left to a server that has its workflow. */
  private wake(id: string): Promise<boolean> {
    return this.registry.withRecord(id, async (run) => {
      if (isActive(run)) this.scheduler.checkAgain(run);
      else if (run.waits?.some(mayBeOver)) {
        if (!this.programs.has(run)) return false;
        this.options.metrics?.runWoken(run);
        await this.change(run, requeue);
      }
      // Until the run's status is stored, a crash could leave it paused with nothing to wake it.
      await this.registry.writes.settled(id);
      return true;
    });
  }

  /** For a run that this server does not have. MCP servers share a folder, so its timer may be another one's. */
  private async hasEnded(id: string): Promise<boolean> {
    const run = await this.records.read(id);
    return !run || isFinished(run);
  }
}
