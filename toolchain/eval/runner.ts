import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import {
  Interruption,
  messageOf,
  Paused,
  type Budget,
  type Effect,
  type ModelReply,
  type Value,
  type Workflow,
} from "../../runtime/core/index.js";
import { commandLine } from "../../runtime/hosts/display.js";
import { Account } from "../../runtime/hosts/run/budget.js";
import { Clock } from "../../runtime/hosts/run/clock.js";
import { runWorkflow, type Outcome, type RunOptions } from "../../runtime/hosts/run/index.js";
import { loadEnv } from "../../runtime/hosts/setup/environment.js";
import { byAsking } from "../../runtime/hosts/suspension.js";
import { keyOf, type Entry, type Question } from "../../runtime/journal/entries.js";
import { addEntry, NO_SPEND, type History, type Spend } from "../../runtime/journal/history.js";
import { isRun, readRunIfAny } from "../../runtime/journal/reader.js";
import { BatchQueue } from "../../runtime/hosts/run/provider-batches/queue.js";
import type { Model } from "../../runtime/model/model.js";
import { realPathOf } from "../../runtime/sandbox/mounts.js";
import { localStore } from "../../runtime/storage/folder.js";
import type { Subject } from "./setting.js";
import type { RunElsewhere } from "./temporal.js";

export interface Job extends Pick<
  RunOptions,
  "runDir" | "runId" | "program" | "inputs" | "sources" | "overrides" | "mounts" | "openTools"
> {
  readonly workflow: Workflow;
  readonly scratch?: string;
  /** It uses its own container image, so its failure to start does not stop other jobs. */
  readonly standsAlone?: boolean;
}

export type Ending = { readonly usage: Spend; readonly milliseconds: number } & (
  | { readonly status: "done"; readonly result: Value }
  | { readonly status: "failed" | "unfinished"; readonly message: string }
);

/** Answers a request that another run has made. `pay` makes the call, and only then does it count towards the budget. */
export interface ReplyCache {
  forRun(
    history: History | undefined,
  ): (effect: Effect<"model">, pay: () => Promise<ModelReply>) => Promise<ModelReply>;
}

/** Starts or resumes runs. A run's journal is all the state that an evaluation has, so it resumes as runs do. */
export class Runner {
  /** What this process has paid, over all runs. */
  readonly account: Account;
  readonly host: Pick<RunOptions, "env" | "openModel">;
  private readonly batches: BatchQueue;
  /** Runs the workflow itself, if workers do that. */
  onTemporal: RunElsewhere | undefined;
  cache: ReplyCache | undefined;
  /** Why no more runs are started. */
  halt: { readonly message: string; readonly isFault: boolean } | undefined;

  constructor(
    private readonly subject: Subject,
    readonly model: Model,
    budget: Budget,
    private readonly privatePaths: readonly string[],
  ) {
    this.batches = new BatchQueue(subject.flags.wait !== false);
    this.host = { env: (runId) => loadEnv(subject.file, runId), openModel: () => model };
    this.account = new Account(budget, NO_SPEND, new Clock(0), model, subject.flags.replies !== undefined);
  }

  async settle(job: Job): Promise<Ending> {
    let history: History | undefined;
    let ending: Ending;
    // A batch waits for this run, until the run has a call for it or is over.
    const release = this.batches.settling.watch(() => this.subject.flags.batch === true);
    const joinBatches = (): BatchQueue => (release(), this.batches);
    try {
      history = await readRunIfAny(localStore, job.runDir);
      const status = history?.end?.status;
      const { flags, signal } = this.subject;
      // Retrying a failed item would cost money, and would inflate the score.
      const isOver = status === "done" || (status === "failed" && !flags.retryFailed);
      const outcome =
        isOver || this.halt || signal.aborted ? undefined : await this.run(job, history, joinBatches);
      const known = history?.entries.length ?? 0;
      // What is read back has no key in it, and is what a resumed evaluation would see.
      if (outcome) history = await readRunIfAny(localStore, job.runDir);
      if (outcome && this.isRemote(job)) this.noteRemote(outcome, history?.entries.slice(known) ?? []);
      ending = endingOf(job, history, outcome);
    } catch (error) {
      const message = messageOf(error);
      if (!job.standsAlone && !(await isRun(localStore, job.runDir)))
        this.halt ??= { message, isFault: true };
      ending = { ...totalsOf(history), status: "unfinished", message };
    }
    release();
    if (ending.status === "done" && job.scratch) rmSync(scratchOf(job), { recursive: true, force: true });
    return ending;
  }

  private isRemote({ workflow }: Job): boolean {
    return this.onTemporal !== undefined && workflow === this.subject.workflow;
  }

  /** A worker's calls do not pass through this process's account. */
  private noteRemote(
    { status, message = "", spentLimit, questions, waits }: Outcome,
    entries: readonly Entry[],
  ): void {
    this.account.spend = entries.reduce(addEntry, this.account.spend);
    if (status === "paused" && !spentLimit && questions.length === 0 && !waits?.length)
      this.halt ??= { message, isFault: true };
  }

  /** A spent budget, a bad key or an empty account is not the item's failure, so its run only pauses. */
  private refuse(error: unknown, signal: AbortSignal | undefined): never {
    if (!(error instanceof Interruption) || signal?.aborted) throw error;
    this.halt ??= { message: error.message, isFault: !(error instanceof Paused) };
    throw new Paused(error.message);
  }

  private run(job: Job, history: History | undefined, joinBatches: () => BatchQueue): Promise<Outcome> {
    const { flags, signal, notify } = this.subject;
    const scope = `${job.workflow.definition.name} ${job.program}`;
    const answer = this.cache?.forRun(history) ?? ((_, pay) => pay());
    const mounts = [...(job.mounts ?? [])];
    if (job.scratch) {
      mkdirSync(scratchOf(job), { recursive: true, mode: 0o700 });
      mounts.push({ source: scratchOf(job), name: job.scratch, isWritable: true });
    }
    return ((this.isRemote(job) && this.onTemporal) || runWorkflow)(job.workflow, {
      ...job,
      ...this.host,
      ...(flags.batch && { overrides: { ...job.overrides, batch: true } }),
      joinBatches,
      resume: history !== undefined,
      mounts,
      replies: flags.replies,
      privatePaths: this.privatePaths,
      signal,
      sharedAccount: {
        pay: (call, outer, ask) =>
          answer(call.effect, () => this.account.pay(call, outer, ask, scope)).catch((error: unknown) =>
            this.refuse(error, outer),
          ),
        payForTool: (effect, target, outer, call) =>
          this.account
            .payForTool(effect, target, outer, call, scope)
            .catch((error: unknown) => this.refuse(error, outer)),
      },
      wait: byAsking(({ about }) => (isAboutRepeat(about) && flags.repeatTools ? "repeat" : undefined)),
      onEvent: (event) => {
        if (event.kind === "notice") notify(event.message);
        if (event.kind === "warning") notify(`warning: ${event.message}`);
      },
    });
  }
}

function endingOf({ runDir }: Job, history: History | undefined, outcome: Outcome | undefined): Ending {
  const totals = totalsOf(history);
  const { status, result = null, message = "" } = history?.end ?? {};
  if (status === "done") return { ...totals, status, result };
  // The workflow's own budget is a limit on each item.
  if (status === "failed" || outcome?.spentLimit) return { ...totals, status: "failed", message };
  const [question] = outcome?.questions ?? [];
  const reason = question ? describeWait(runDir, question) : outcome?.message;
  return { ...totals, status: "unfinished", message: reason ?? "the evaluation stopped first" };
}

function describeWait(runDir: string, question: Question): string {
  if (isAboutRepeat(question.about))
    return "a tool call may act a second time. --repeat-tools runs it all the same";
  const command = commandLine(["spexc", "runs", "answer", runDir, keyOf(question), "ANSWER"]);
  return `it waits for an answer: ${question.prompt}\n${command}`;
}

function isAboutRepeat(about: string): boolean {
  return about === "doubt" || about === "repeat";
}

function totalsOf(history: History | undefined): Pick<Ending, "usage" | "milliseconds"> {
  return { usage: history?.spend ?? NO_SPEND, milliseconds: history?.elapsed ?? 0 };
}

function scratchOf({ runDir }: Job): string {
  return realPathOf(join(runDir, "scratch"));
}
