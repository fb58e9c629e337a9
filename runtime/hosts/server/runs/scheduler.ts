import { EventEmitter } from "node:events";
import { messageOf } from "../../../core/index.js";
import { KeyedQueue } from "../../keyed-queue.js";
import { Stopper } from "../../stopper.js";
import { mayBeOver } from "../../suspension.js";
import { attempt, type Ending } from "./attempt.js";
import { applyEnding, reportStop } from "./ending.js";
import type { LocalOptions } from "./local.js";
import type { RunPrograms } from "./programs.js";
import type { RunRegistry } from "./registry.js";
import { hasResult, type RunRecord } from "./record.js";

/** Runs queued runs in order of arrival, up to `maxRuns` at a time. */
export class Scheduler {
  /** Emits `stop` with each run that has paused or finished, once its record is saved. */
  readonly events = new EventEmitter<{ stop: [RunRecord] }>();
  /** By run: an attempt, or anything else that opens its journal. */
  readonly journals = new KeyedQueue();
  /** With the time at which each was queued. */
  private readonly queue = new Map<RunRecord, number>();
  private readonly running = new Map<RunRecord, { stopper: Stopper; ended: Promise<void> }>();
  /** The runs that were woken during an attempt, which may have been past its last look at the events and the clock. */
  private readonly woken = new WeakSet<RunRecord>();
  /** Each resumes a timer that waits for the queue to shorten. */
  private readonly blocked: (() => void)[] = [];
  private isClosed = false;

  constructor(
    private readonly registry: RunRegistry,
    private readonly programs: RunPrograms,
    private readonly options: LocalOptions,
  ) {}

  add(run: RunRecord): void {
    this.queue.set(run, Date.now());
    this.startNext();
  }

  /** If the run's current attempt ends in a wait that may be over, it gets another. */
  checkAgain(run: RunRecord): void {
    this.woken.add(run);
  }

  /** Waits until few runs are queued, so that many timers at once leave room for callers. False if the server stops. */
  async roomForDue(): Promise<boolean> {
    while (!this.isClosed && this.queue.size >= this.options.maxRuns)
      await new Promise<void>((resume) => this.blocked.push(resume));
    return !this.isClosed;
  }

  /** Ends a run that is not finished. One that completes meanwhile stays done. */
  async cancel(run: RunRecord): Promise<void> {
    const running = this.running.get(run);
    this.queue.delete(run);
    if (!running) return await this.end(run, { status: "cancelled" });
    run.isCancelling = true;
    running.stopper.stop();
    await Promise.all([this.registry.save(run), running.ended]);
  }

  /** Stops every run, and lets its calls finish until the deadline. The records stay active, so the next server resumes them. */
  async close(deadline?: AbortSignal): Promise<void> {
    this.isClosed = true;
    for (const resume of this.blocked.splice(0)) resume();
    for (const { stopper } of this.running.values()) stopper.stop(deadline);
    await Promise.all([...this.running.values()].map(({ ended }) => ended));
  }

  private startNext(): void {
    for (const resume of this.blocked.splice(0)) resume();
    for (const [run, queuedAt] of this.queue) {
      if (this.isClosed || this.running.size >= this.options.maxRuns) return;
      this.queue.delete(run);
      this.options.metrics?.runDequeued(run, queuedAt);
      const stopper = new Stopper();
      const ended = this.execute(run, stopper).catch((error: unknown) =>
        this.options.log(`error: the run ${run.id} cannot be recorded: ${messageOf(error)}`, {
          run: run.id,
          program: run.workflow,
        }),
      );
      this.running.set(run, { stopper, ended });
    }
  }

  private async execute(run: RunRecord, { signal, deadline }: Stopper): Promise<void> {
    run.status = "running";
    this.woken.delete(run);
    this.registry.announce(run);
    const settings = { ...this.options.settings, signal, deadline, hasTimers: true as const };
    const ending = await this.journals
      .add(run.id, async () =>
        attempt(run, await this.programs.of(run), this.registry, settings, this.options.metrics),
      )
      .catch((error: unknown): Ending => ({ status: "failed", message: messageOf(error) }));
    this.running.delete(run);
    const isCancelled = run.isCancelling && !hasResult(ending);
    const isDue = this.woken.has(run) && ending.waits?.some(mayBeOver);
    if ((ending.status === "queued" || isDue) && !isCancelled) {
      run.status = "queued";
      return this.add(run);
    }
    this.startNext();
    await this.end(run, isCancelled ? { status: "cancelled" } : ending);
  }

  private async end(run: RunRecord, ending: Ending): Promise<void> {
    applyEnding(run, ending);
    const saved = this.registry.save(run);
    this.registry.announce(run);
    await saved;
    if (hasResult(run)) this.programs.release();
    reportStop(run, ending, this.options);
    this.events.emit("stop", run);
  }
}
