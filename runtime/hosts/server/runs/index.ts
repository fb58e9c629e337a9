import { hash, randomUUID } from "node:crypto";
import { filesIn, messageOf, readInputs, toJson, type Value, type ValueMap } from "../../../core/index.js";
import { findQuestion, readAnswer } from "../../../journal/answers.js";
import { NO_SPEND } from "../../../journal/history.js";
import { packValue } from "../../../journal/values.js";
import { readFileInputs, RunFiles } from "../../files/index.js";
import type { GivenAnswer } from "../../run/index.js";
import { checkInputNames } from "../../run/preflight.js";
import { EventRefused, Inbox, type SentEvent } from "../../waits/inbox.js";
import { answerMismatch, lateAnswer } from "../../waits/typed.js";
import { named, Problem } from "../http.js";
import { limitedTo, type Scope, type ServedWorkflow } from "../served.js";
import type { Upgrade, UpgradeRequest } from "../upgrades.js";
import {
  hasResult,
  isActive,
  isFinished,
  noSuchRun,
  requeue,
  type RecordStore,
  type RunRecord,
} from "./record.js";
import type { Runner, Update } from "./runner.js";
import type { Summary } from "./stopped.js";

export const REFUSALS = { unknown: 404, invalid: 422, conflict: 409 } as const;

export interface StartRequest extends Pick<RunRecord, "isUnattended" | "thread" | "timezone"> {
  readonly inputs: ValueMap;
  /** Uploaded files, by the text that stands for each in the inputs. */
  readonly blobs?: ReadonlyMap<string, Blob>;
  /** A second request with the same key gets the run of the first. */
  readonly key?: string;
}

/** What callers can do with a server's runs, by HTTP, MCP or a chat service. Each method throws a `Problem` for them. */
export class Runs {
  readonly workflows: Runner["workflows"];
  readonly records: RecordStore;

  /** With a scope, the other workflows and their runs do not exist for the caller. */
  constructor(
    private readonly runner: Runner,
    private readonly scope?: Scope,
  ) {
    this.workflows = limitedTo(scope, runner.workflows);
    this.records = runner.records;
  }

  /** Oldest first. */
  async list(): Promise<Summary[]> {
    return (await this.runner.list()).filter((run) => this.isVisible(run));
  }

  async find(id: string): Promise<RunRecord | undefined> {
    const run = await this.runner.find(id);
    return run && this.isVisible(run) ? run : undefined;
  }

  async get(id: string): Promise<RunRecord> {
    return (await this.find(id)) ?? noSuchRun(id);
  }

  async start(name: string, request: StartRequest): Promise<{ id: string; isNew: boolean }> {
    const { inputs: given, blobs, key, ...rest } = request;
    const served = named(this.workflows, name, "workflow");
    const { definition } = served.workflow;
    const id = runIdOf(name, key ?? randomUUID());
    const { inputs, sources } = definition.usesFiles
      ? await readFileInputs(definition, given, { blobs }).catch((error: unknown) => {
          throw new Problem(422, messageOf(error));
        })
      : { inputs: given, sources: undefined };
    const first = key === undefined ? undefined : await this.find(id);
    if (first) {
      if (isSameValue(first.inputs, packValue(inputs))) return { id, isNew: false };
      throw new Problem(409, `this key started the run ${id}, which has other inputs`);
    }
    checkInputs(served, inputs);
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
    const { records } = this;
    // The content is stored before the run's record, so a run that a restart finds has its files.
    const storeFiles =
      sources && (() => new RunFiles(records.store, records.runDir(id)).gather(filesIn(inputs), sources));
    return (await this.runner.create(run, storeFiles))
      ? { id, isNew: true }
      : await this.start(name, request);
  }

  /** `message` is the id of the chat message that gave the answer. */
  async answer(id: string, given: GivenAnswer, message?: string): Promise<void> {
    this.checkProgram(await this.get(id));
    await this.runner.update(id, (run) => {
      if (message !== undefined && run.thread?.heard.includes(message)) return;
      const question = findQuestion(given.id, run.questions);
      if ("problem" in question) throw new Problem(409, question.problem);
      const text = readAnswer(question, given.text);
      if (text === undefined) throw new Problem(422, `the answer must be ${question.choices?.join(" or ")}`);
      const [late, mismatch] = [lateAnswer(question), answerMismatch(question, text)];
      if (late ?? mismatch) throw new Problem(late ? 409 : 422, late ?? mismatch ?? "");
      run.answers[question.seal] = text;
      run.questions = run.questions.filter((each) => each !== question);
      if (message !== undefined) run.thread?.heard.push(message);
      if (!isActive(run)) requeue(run);
    });
  }

  /** Stores an event, and resumes the run if it waits for one. */
  async send(id: string, event: SentEvent): Promise<void> {
    const run = await this.get(id);
    this.checkProgram(run);
    const { events = [] } = (await this.runner.programs.of(run)).workflow.definition;
    const ending = hasResult(run) || run.status === "cancelled" ? run.status : undefined;
    const inbox = new Inbox(this.records.store, this.records.runDir(id));
    await this.runner.wakeAfter(id, () =>
      inbox.accept(event, events, ending).catch((error: unknown) => {
        throw error instanceof EventRefused ? new Problem(REFUSALS[error.reason], error.message) : error;
      }),
    );
  }

  /**
   * Resumes a run that failed, was cancelled or spent its budget, or runs its failed items again. A fix is why a
   * program changes, so a run that failed, or its failed items, take the new one if that is safe.
   */
  async resume(
    id: string,
    { budget, retryFailed }: Pick<RunRecord, "budget" | "retryFailed"> = {},
  ): Promise<void> {
    const prepare = (run: RunRecord): void => {
      if (isActive(run) || run.status === "done") throw new Problem(409, `the run is ${run.status}`);
      if (run.status === "partial" && !retryFailed)
        throw new Problem(409, "the run has ended. To run its failed items again, set `retryFailed`");
      this.checkProgram(run);
      this.runner.checkRoom();
      run.retryFailed = retryFailed;
    };
    const before = await this.get(id);
    if (
      (retryFailed || before.status === "failed") &&
      before.version !== this.workflows.get(before.workflow)?.hash
    ) {
      // Only what a retry leaves of the journal has to fit the new program.
      await this.runner.update(id, prepare);
      await this.runner.upgrade(id);
    }
    await this.runner.update(id, (run) => {
      prepare(run);
      run.budget = { ...run.budget, ...budget };
      requeue(run);
    });
  }

  async cancel(id: string): Promise<void> {
    const run = await this.get(id);
    if (!isFinished(run)) await this.runner.cancel(id);
    else if (run.status !== "cancelled") throw new Problem(409, `the run is ${run.status} already`);
  }

  async remove(id: string): Promise<void> {
    if (this.scope) await this.get(id);
    await this.runner.remove(id);
  }

  /** Moves runs to the server's own programs, where that is safe. */
  async upgrade({ ids, isDryRun }: UpgradeRequest, signal: AbortSignal): Promise<Upgrade[]> {
    const upgrades: Upgrade[] = [];
    for (const run of (await this.list()).filter(({ id }) => ids?.includes(id) ?? true)) {
      signal.throwIfAborted();
      if (!ids && !this.runner.programs.isOutdated(run)) continue;
      const reason = await this.get(run.id)
        .then((now) => this.upgradeRun(now, isDryRun))
        .catch(messageOf);
      upgrades.push({ kind: "run", id: run.id, program: run.workflow, reason });
    }
    return upgrades;
  }

  /** The run, once it has paused or finished, or when the signal fires. */
  async stopped(id: string, signal: AbortSignal): Promise<RunRecord> {
    if (this.scope) await this.get(id);
    return await this.runner.stopped(id, signal);
  }

  async *follow(id: string, after: number, signal: AbortSignal): AsyncGenerator<Update> {
    if (!this.scope || (await this.find(id))) yield* this.runner.follow(id, after, signal);
  }

  private isVisible({ workflow }: Summary): boolean {
    return this.scope?.has(workflow) ?? true;
  }

  /** Returns why the run stays on its program, if it does. */
  private async upgradeRun(run: Summary, isDryRun?: boolean): Promise<string | undefined> {
    if (hasResult(run)) return `it is ${run.status}`;
    if (!this.runner.programs.isOutdated(run)) return undefined;
    if (isActive(run)) return `it is ${run.status}. Try again once it has paused`;
    return await this.runner.upgrade(run.id, isDryRun);
  }

  private checkProgram(run: Summary): void {
    if (!this.runner.programs.has(run)) named(this.workflows, run.workflow, "workflow");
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
