import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { messageOf } from "../../../core/index.js";
import { JournalError } from "../../../journal/lines.js";
import { readRunIfAny } from "../../../journal/reader.js";
import type { Store } from "../../../storage/store.js";
import type { Child } from "../../children/child.js";
import { runChild } from "../../children/run-child.js";
import { runOptionsFor } from "../../library/launch.js";
import type { HostEvent, Outcome } from "../../run/index.js";
import { Stopper } from "../../stopper.js";
import { mayBeOver, wakeTimeOf } from "../../suspension.js";
import { Inbox } from "../../waits/inbox.js";
import { pass } from "../../waits/time.js";
import { attempt, launchFor, type Ending } from "../runs/attempt.js";
import { applyEnding, reportStop } from "../runs/ending.js";
import { hasResult, isActive, RecordStore, requeue, type RunRecord } from "../runs/record.js";
import type { RunnerOptions } from "../runs/runner.js";
import { Threads } from "../runs/threads.js";
import { upgradeRun } from "../runs/upgrade.js";
import { FLUSH_MS, LINGER_MS, StoredFeed } from "./feed.js";
import { wake, type SharedRecord } from "./records.js";
import type { SharedRunner } from "./runner.js";
import type { Progress, Tasks } from "./tasks.js";

/** How often a running run's record is read, and how often its usage is stored there. */
const [CHECK_MS, USAGE_MS] = [1000, 10_000];
const POST_RETRY_MS = 60_000;

/** One advance of a task on a worker. */
export interface Advance {
  /** No more calls may start. */
  readonly signal: AbortSignal;
  /** The calls in flight end too. */
  readonly deadline: AbortSignal;
  /** An operator has cancelled the task in Temporal. */
  readonly isCancelled: () => boolean;
  readonly startChild?: (child: Child) => Promise<boolean>;
  /** Gives the action the store, with a new local folder, once an earlier attempt has let go of the key. */
  readonly withLease: <T>(key: string, action: (store: Store) => Promise<T>) => Promise<T>;
}

/** A worker's part in a server's runs. */
export class RunWorker {
  private readonly threads: Threads;

  constructor(
    private readonly runner: SharedRunner,
    private readonly tasks: Tasks,
    private readonly options: RunnerOptions,
  ) {
    this.threads = new Threads(runner, options.log);
  }

  /** Does whatever the run's record asks for. It may be called at any time, and again after a crash. */
  async advance(id: string, advance: Advance): Promise<Progress & { run?: RunRecord }> {
    const { runner, options } = this;
    const { shared, records } = runner;
    const leased = <T>(action: (own: RecordStore) => Promise<T>): Promise<T> =>
      advance.withLease(records.runDir(id), (store) => action(new RecordStore(store, records.folder)));
    await this.tasks.answer(["run", id], advance.signal, async ({ args: [isDryRun] }) => {
      const run = await runner.find(id);
      return (
        run && (await leased((own) => upgradeRun(runner, run, own, options.settings, isDryRun === true)))
      );
    });

    let run = await shared.read(id);
    if (run?.isRemoved) await shared.remove(run);
    else if (!run && (await records.isBeingRemoved(id))) await records.finishRemoval(id);
    if (!run || run.isRemoved) return { status: "done" };
    // The sender of an event may have died before it came to the record.
    if (run.status === "paused" && (await this.eventsOf(id)) > (run.events ?? 0))
      run = await shared.change(id, wake);
    let ending: Ending | undefined;
    if (isDue(run)) ({ run, ending } = await leased((own) => this.attempt(id, own, advance)));
    else await shared.updateIndex(run);
    if (run.status === "running" && ending?.children?.length)
      return { status: "waiting", wakeAt: dueTimeOf(ending), children: ending.children, run };
    if (isActive(run) || advance.signal.aborted) return { status: "interrupted" };

    const [now, { changedAt = 0 }] = [Date.now(), run];
    const wakes = [dueTimeOf(run) ?? []].flat();
    if (!(await this.threads.postUpdate(run))) wakes.push(now + Math.max(POST_RETRY_MS, now - changedAt));
    if (now < changedAt + LINGER_MS) wakes.push(changedAt + LINGER_MS);
    else await new StoredFeed(records.store, records.runDir(id)).remove();
    if (wakes.length > 0) return { status: "waiting", wakeAt: Math.min(...wakes), run };
    return { status: run.status === "paused" ? "waiting" : run.status === "failed" ? "failed" : "done", run };
  }

  async advanceChild(
    id: string,
    child: Child,
    { signal, deadline, withLease }: Advance,
  ): Promise<Outcome["status"]> {
    const { runner, options } = this;
    const run = await runner.find(id);
    if (!run) return "failed";
    const program = await runner.programs.of(run);
    const onEvent = (event: HostEvent): void => {
      if (event.kind === "spend" && event.usage) options.metrics?.modelCalled(run.workflow, event.usage);
    };
    return await withLease(join(child.runDir, child.folder), async (store) => {
      const records = new RecordStore(store, runner.records.folder);
      const launch = await launchFor(run, program, records, {
        ...options.settings,
        signal,
        deadline,
        onEvent,
      });
      return (
        await runChild(program.workflow, child, runOptionsFor(program, { ...launch, retryFailed: undefined }))
      ).status;
    });
  }

  private async attempt(
    id: string,
    records: RecordStore,
    advance: Advance,
  ): Promise<{ run: SharedRecord; ending?: Ending }> {
    const { runner, options } = this;
    const [name, events] = [randomUUID(), await this.eventsOf(id)];
    let before: SharedRecord | undefined;
    const run = await runner.shared.change(id, (stored) => {
      before = { ...stored };
      if (!isDue(stored)) return;
      requeue(stored);
      Object.assign(stored, { status: "running", attempt: name, events, isWoken: undefined });
    });
    if (run.attempt !== name) return { run };
    if (before?.status === "paused") options.metrics?.runWoken(before);
    if (before?.status === "queued")
      options.metrics?.runDequeued(run, before.changedAt ?? Date.parse(run.createdAt));

    const given = new Set(Object.keys(run.answers));
    const ending: Ending = run.isCancelling
      ? { status: "cancelled" }
      : await this.execute(run, records, advance);
    let last: Ending | undefined;
    const after = await runner.shared.change(id, (stored) => {
      last = undefined;
      // Temporal has given this attempt up, and another has the run.
      if (stored.attempt !== name) return;
      const { usage, warnings, failures, version, retryFailed } = run;
      const late = Object.entries(stored.answers).filter(([seal]) => !given.has(seal));
      const questions = unanswered(run, stored);
      const answers = { ...run.answers, ...Object.fromEntries(late) };
      Object.assign(stored, { usage, warnings, failures, version, retryFailed, questions, answers });
      const hasNews = late.length > 0 || (stored.isWoken && ending.waits?.some(mayBeOver));
      if ((stored.isCancelling || advance.isCancelled()) && !hasResult(ending))
        last = { status: "cancelled" };
      else if (ending.status === "queued" || (ending.status === "paused" && hasNews)) requeue(stored);
      // For its callers, a run whose children are at work is running.
      else if (!ending.children?.length) last = ending;
      if (last) applyEnding(stored, last);
    });
    if (last) reportStop(after, last, options);
    return { run: after, ending };
  }

  private eventsOf(id: string): Promise<number> {
    const { records } = this.runner;
    return new Inbox(records.store, records.runDir(id)).count();
  }

  /** Runs the program, and meanwhile keeps in touch with the replicas through the store. */
  private async execute(run: SharedRecord, records: RecordStore, advance: Advance): Promise<Ending> {
    const { runner, options } = this;
    const feed = new StoredFeed(records.store, records.runDir(run.id));
    await feed.open();
    const [stopper, over] = [new Stopper(), new AbortController()];
    const warn = (error: unknown): void =>
      options.log(`warning: a run's progress cannot be stored: ${messageOf(error)}`, { run: run.id });
    const check = async (): Promise<void> => {
      const stored = await runner.shared.change(run.id, (now) => {
        if (now.attempt !== run.attempt) return;
        now.questions = unanswered(run, now);
        if (Date.now() - (now.changedAt ?? 0) > USAGE_MS) now.usage = run.usage;
      });
      if (stored.isCancelling) stopper.stop();
    };
    const every = async (ms: number, action: () => Promise<void>): Promise<void> => {
      for (await pass(ms, over.signal); !over.signal.aborted; await pass(ms, over.signal))
        await action().catch(warn);
    };
    const loops = [every(FLUSH_MS, () => feed.flush()), every(CHECK_MS, check)];
    const signal = AbortSignal.any([advance.signal, stopper.signal]);
    const deadline = AbortSignal.any([advance.deadline, stopper.deadline]);
    const settings = {
      ...options.settings,
      signal,
      deadline,
      handsOverChildren: true,
      startChild: advance.startChild,
    };
    const ending = await runner.programs.of(run).then(
      (program) => attempt(run, program, { records, feeds: feed }, settings, options.metrics),
      (error: unknown): Ending => ({ status: "failed", message: messageOf(error) }),
    );
    over.abort();
    await Promise.all(loops);
    await feed.flush().catch(warn);
    // A failure that the journal lacks is the store's or this worker's, so Temporal tries again.
    if (ending.status === "failed" && (await isUnended(records.store, records.runDir(run.id)))) {
      options.log(`warning: the run ${run.id} cannot go on here`, {
        run: run.id,
        program: run.workflow,
        detail: ending.message,
      });
      throw new Error("the worker's log says why");
    }
    return ending;
  }
}

function isDue(run: RunRecord): boolean {
  return isActive(run) || (dueTimeOf(run) ?? Infinity) <= Date.now();
}

function dueTimeOf({ waits = [] }: Pick<RunRecord, "waits">): number | undefined {
  const time = wakeTimeOf(waits);
  return time === undefined ? undefined : Date.parse(time);
}

function unanswered({ questions }: RunRecord, { answers }: RunRecord): RunRecord["questions"] {
  return questions.filter(({ seal }) => !Object.hasOwn(answers, seal));
}

async function isUnended(store: Store, runDir: string): Promise<boolean> {
  const history = await readRunIfAny(store, runDir).catch((error: unknown) => {
    if (!(error instanceof JournalError)) throw error;
  });
  return Boolean(history && !history.end);
}
