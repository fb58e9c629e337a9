import { hash, randomUUID } from "node:crypto";
import { filesIn, messageOf, readInputs, toJson, type Value, type ValueMap } from "../../../core/index.js";
import { findQuestion, readAnswer } from "../../../journal/answers.js";
import { NO_SPEND } from "../../../journal/history.js";
import { packValue } from "../../../journal/values.js";
import type { Store } from "../../../storage/store.js";
import { readFileInputs, RunFiles } from "../../files/index.js";
import type { GivenAnswer } from "../../run/index.js";
import { checkInputNames } from "../../run/preflight.js";
import { mayBeOver } from "../../suspension.js";
import { Timers } from "../../timers.js";
import { EventRefused, Inbox, type SentEvent } from "../../waits/inbox.js";
import { answerMismatch, lateAnswer } from "../../waits/typed.js";
import { named, Problem } from "../http.js";
import type { Log, RunSettings, ServedWorkflow, WorkflowVersion } from "../served.js";
import type { Upgrade, UpgradeRequest } from "../upgrades.js";
import { RunPrograms } from "./programs.js";
import { RunRegistry } from "./registry.js";
import { hasResult, isActive, isFinished, RecordStore, type RunRecord } from "./record.js";
import { Scheduler } from "./scheduler.js";
import type { Summary } from "./stopped.js";
import { obstacleTo } from "./upgrade.js";

const TIMERS_AT_A_TIME = 64;
const REFUSALS = { unknown: 404, invalid: 422, conflict: 409 } as const;

export interface RunsOptions {
  readonly store: Store;
  readonly folder: string;
  readonly workflows: ReadonlyMap<string, ServedWorkflow>;
  /** Loads what an earlier server stored of a workflow. */
  readonly loadWorkflow: (stored: string) => Promise<WorkflowVersion>;
  readonly settings: RunSettings;
  readonly maxRuns: number;
  readonly maxQueued: number;
  readonly log: Log;
}

export interface StartRequest extends Pick<RunRecord, "isUnattended" | "thread"> {
  readonly inputs: ValueMap;
  /** Uploaded files, by the text that stands for each in the inputs. */
  readonly blobs?: ReadonlyMap<string, Blob>;
  /** A second request with the same key gets the run of the first. */
  readonly key?: string;
}

/** What callers can do with a server's runs, by HTTP, MCP or a chat service. Each method throws a `Problem` for them. */
export class Runs {
  readonly workflows: RunsOptions["workflows"];
  readonly registry: RunRegistry;
  readonly programs: RunPrograms;
  readonly scheduler: Scheduler;
  private readonly timers: Timers;
  /** The ids that cannot be used again, since their runs are not fully removed. */
  private readonly removing = new Set<string>();

  constructor(private readonly options: RunsOptions) {
    this.workflows = options.workflows;
    this.registry = new RunRegistry(new RecordStore(options.store, options.folder));
    this.programs = new RunPrograms(this.registry, options);
    this.scheduler = new Scheduler(this.registry, this.programs, options);
    this.timers = Timers.ofRuns(options.store, options.folder);
  }

  /** Resumes what an earlier server left unfinished. The caller holds the folder's lease. */
  async recover(): Promise<void> {
    const { registry, options } = this;
    for (const id of await registry.records.unfinishedRemovals())
      await registry.records.finishRemoval(id).catch((error: unknown) => {
        this.removing.add(id);
        options.log(`warning: ${messageOf(error)}`);
      });
    await registry.load(options.log);
    await this.programs.open();
    for (const { id } of registry.all.filter((each) => isActive(each) || each.thread?.hasNews)) {
      const run = await registry.get(id);
      if (!isActive(run)) this.scheduler.events.emit("stop", run);
      else if (run.isCancelling) await this.scheduler.cancel(run);
      else if (!this.programs.has(run))
        options.log(`warning: the run ${id} waits for a server that has ${run.workflow}`);
      else {
        options.log(`Resuming the run ${id} of ${run.workflow}.`);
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

  async start(name: string, request: StartRequest): Promise<{ id: string; isNew: boolean }> {
    const { inputs: given, blobs, key, ...rest } = request;
    const served = named(this.workflows, name, "workflow");
    const id = runIdOf(name, key ?? randomUUID());
    const inputs = served.workflow.definition.usesFiles
      ? await this.storeFiles(id, served, given, blobs)
      : given;
    if (this.removing.has(id)) throw new Problem(409, "the run with this key is being deleted");
    if (this.registry.has(id)) {
      await this.registry.writes.settled(id);
      // The first request may have failed to record it.
      if (!this.registry.has(id)) return await this.start(name, request);
      if (isSameValue((await this.registry.get(id)).inputs, packValue(inputs))) return { id, isNew: false };
      throw new Problem(409, `this key started the run ${id}, which has other inputs`);
    }
    checkInputs(served, inputs);
    this.checkRoom();
    const createdAt = new Date().toISOString();
    const initial = { status: "queued" as const, questions: [], answers: {}, usage: NO_SPEND };
    const run: RunRecord = {
      id,
      workflow: name,
      version: served.hash,
      createdAt,
      inputs: packValue(inputs),
      ...rest,
      ...initial,
    };
    await this.registry.save(run).catch((error: unknown) => {
      this.registry.forget(id);
      throw error;
    });
    if (run.status === "queued") this.scheduler.add(run);
    return { id, isNew: true };
  }

  /** `message` is the id of the chat message that gave the answer. */
  answer(id: string, given: GivenAnswer, message?: string): Promise<void> {
    return this.registry.withRecord(id, async (run) => {
      const question = findQuestion(given.id, run.questions);
      if ("problem" in question) throw new Problem(409, question.problem);
      const text = readAnswer(question, given.text);
      if (text === undefined) throw new Problem(422, `the answer must be ${question.choices?.join(" or ")}`);
      const [late, mismatch] = [lateAnswer(question), answerMismatch(question, text)];
      if (late ?? mismatch) throw new Problem(late ? 409 : 422, late ?? mismatch ?? "");
      this.checkProgram(run);
      run.answers[question.seal] = text;
      run.questions = run.questions.filter((each) => each !== question);
      if (message !== undefined) run.thread?.heard.push(message);
      await (isActive(run) ? this.registry.save(run) : this.requeue(run));
    });
  }

  /** Stores an event, and resumes the run if it waits for one. */
  async send(id: string, event: SentEvent): Promise<void> {
    const run = this.registry.summary(id);
    this.checkProgram(run);
    const { events = [] } = (await this.programs.of(run)).workflow.definition;
    const ending = hasResult(run) || run.status === "cancelled" ? run.status : undefined;
    await new Inbox(this.options.store, this.registry.records.runDir(id))
      .accept(event, events, ending)
      .catch((error: unknown) => {
        throw error instanceof EventRefused ? new Problem(REFUSALS[error.reason], error.message) : error;
      });
    await this.wake(id);
  }

  /**
   * Resumes a run that failed, was cancelled or spent its budget, or runs its failed items again. A fix is why a
   * program changes, so a run that failed takes the new one if that is safe, and failed items always do.
   */
  async resume(
    id: string,
    { budget, retryFailed }: Pick<RunRecord, "budget" | "retryFailed"> = {},
  ): Promise<void> {
    if (!retryFailed && this.registry.summary(id).status === "failed") await this.upgradeRun(id);
    await this.registry.withRecord(id, async (run) => {
      if (isActive(run) || run.status === "done") throw new Problem(409, `the run is ${run.status}`);
      if (run.status === "partial" && !retryFailed)
        throw new Problem(409, "the run has ended. To run its failed items again, set `retryFailed`");
      this.checkProgram(run);
      this.checkRoom();
      run.retryFailed = retryFailed;
      if (retryFailed) run.version = this.workflows.get(run.workflow)?.hash ?? run.version;
      run.budget = { ...run.budget, ...budget };
      await this.requeue(run);
    });
  }

  cancel(id: string): Promise<void> {
    return this.registry.withRecord(id, async (run) => {
      if (!isFinished(run)) await this.scheduler.cancel(run);
      else if (run.status !== "cancelled") throw new Problem(409, `the run is ${run.status} already`);
    });
  }

  async remove(id: string): Promise<void> {
    if (!isFinished(this.registry.summary(id)))
      throw new Problem(409, "the run is not finished. Cancel it first");
    this.removing.add(id);
    await this.registry.remove(id);
    this.removing.delete(id);
    this.programs.release();
  }

  /** Moves runs to the server's own programs, where that is safe. */
  async upgrade({ ids, isDryRun }: UpgradeRequest, signal: AbortSignal): Promise<Upgrade[]> {
    const upgrades: Upgrade[] = [];
    for (const run of this.registry.all.filter(({ id }) => ids?.includes(id) ?? true)) {
      signal.throwIfAborted();
      if (!ids && !this.programs.isOutdated(run)) continue;
      const reason = await this.upgradeRun(run.id, isDryRun).catch(messageOf);
      upgrades.push({ kind: "run", id: run.id, program: run.workflow, reason });
    }
    return upgrades;
  }

  /** The run, once it has paused or finished, or when the signal fires. */
  async stopped(id: string, signal: AbortSignal): Promise<RunRecord> {
    while (isActive(this.registry.summary(id)) && !signal.aborted)
      await this.registry.feeds.change(id, signal);
    const run = await this.registry.get(id);
    // The status is stored before the caller sees it, so that a restart cannot contradict it.
    await this.registry.writes.settled(id);
    return run;
  }

  /** Calls in flight may finish until the deadline. */
  async close(deadline?: AbortSignal): Promise<void> {
    await Promise.all([this.timers.close(), this.scheduler.close(deadline)]);
    this.programs.close();
    await this.registry.close();
  }

  /** Returns why the run stays on its program, if it does. */
  private async upgradeRun(id: string, isDryRun?: boolean): Promise<string | undefined> {
    const { registry, programs, scheduler, options } = this;
    const summary = registry.summary(id);
    const current = this.workflows.get(summary.workflow);
    if (hasResult(summary)) return `it is ${summary.status}`;
    if (!programs.isOutdated(summary)) return undefined;
    if (!current) return `the server does not have the workflow ${summary.workflow}`;
    if (isActive(summary)) return `it is ${summary.status}. Try again once it has paused`;
    // An attempt that is queued meanwhile waits for this, and then finds the new version in its record.
    return await scheduler.journals.add(id, async () => {
      const reason = await obstacleTo(await registry.get(id), current, registry.records, options.settings);
      if (reason !== undefined || isDryRun) return reason;
      await registry.withRecord(id, (run) => registry.save(Object.assign(run, { version: current.hash })));
      programs.release();
      return undefined;
    });
  }

  private checkProgram(run: Summary): void {
    if (!this.programs.has(run)) named(this.workflows, run.workflow, "workflow");
  }

  /** Resumes a run if a wait of it may be over. Returns false if that must be left to a server that has its workflow. */
  private wake(id: string): Promise<boolean> {
    return this.registry.withRecord(id, async (run) => {
      if (isActive(run)) this.scheduler.checkAgain(run);
      else if (run.waits?.some(mayBeOver)) {
        if (!this.programs.has(run)) return false;
        await this.requeue(run);
      }
      // Until the run's status is stored, a crash could leave it paused with nothing to wake it.
      await this.registry.writes.settled(id);
      return true;
    });
  }

  /** For a run that this server does not have. MCP servers share a folder, so its timer may be another one's. */
  private async hasEnded(id: string): Promise<boolean> {
    const run = await this.registry.records.read(id);
    return !run || isFinished(run);
  }

  private async requeue(run: RunRecord): Promise<void> {
    Object.assign(run, { status: "queued", message: undefined, spentLimit: undefined, waits: undefined });
    const saved = this.registry.save(run);
    this.registry.announce(run);
    this.scheduler.add(run);
    await saved;
  }

  /** The content is stored before the run's record, so a run that a restart finds has its files. */
  private async storeFiles(
    id: string,
    served: ServedWorkflow,
    given: ValueMap,
    blobs: StartRequest["blobs"],
  ): Promise<ValueMap> {
    const { inputs, sources } = await readFileInputs(served.workflow.definition, given, { blobs }).catch(
      (error: unknown) => {
        throw new Problem(422, messageOf(error));
      },
    );
    if (this.registry.has(id) || this.removing.has(id)) return inputs;
    checkInputs(served, inputs);
    this.checkRoom();
    const { records } = this.registry;
    await new RunFiles(records.store, records.runDir(id)).gather(filesIn(inputs), sources);
    return inputs;
  }

  private checkRoom(): void {
    const { maxRuns, maxQueued } = this.options;
    if (this.registry.activeCount >= maxRuns + maxQueued)
      throw new Problem(429, `the server is full: it runs ${maxRuns} at a time, and lets ${maxQueued} wait`);
  }
}

export function runIdOf(workflow: string, key: string): string {
  return hash("sha256", JSON.stringify([workflow, key])).slice(0, 24);
}

function checkInputs({ workflow: { definition } }: ServedWorkflow, inputs: ValueMap): void {
  try {
    checkInputNames(definition, inputs);
    readInputs(definition, inputs);
  } catch (error) {
    throw new Problem(422, messageOf(error));
  }
}

function isSameValue(left: Value, right: Value): boolean {
  return toJson(left, { sortKeys: true }) === toJson(right, { sortKeys: true });
}
