import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  Interruption,
  messageOf,
  Paused,
  type Budget,
  type Config,
  type Value,
  type ValueMap,
  type Workflow,
} from "../../runtime/core/index.js";
import { commandLine } from "../../runtime/hosts/display.js";
import { Account } from "../../runtime/hosts/run/budget.js";
import { Clock } from "../../runtime/hosts/run/clock.js";
import { runWorkflow, type Outcome, type RunOptions } from "../../runtime/hosts/run/index.js";
import { byAsking } from "../../runtime/hosts/suspension.js";
import { keyOf } from "../../runtime/journal/entries.js";
import { NO_SPEND, type History, type Spend } from "../../runtime/journal/history.js";
import { isRun, readRun } from "../../runtime/journal/reader.js";
import type { Model } from "../../runtime/model/model.js";
import { realPathOf, type Mount } from "../../runtime/sandbox/mounts.js";
import { localStore } from "../../runtime/storage/folder.js";
import { isReproduced } from "./former-runs.js";

export interface Job extends Pick<RunOptions, "runDir" | "runId" | "program" | "openTools"> {
  readonly workflow: Workflow;
  readonly inputs: ValueMap;
  readonly overrides?: Config;
  readonly mounts?: readonly Mount[];
  readonly scratch?: string;
  /** It has an image of its own, so that its not starting says nothing about the others. */
  readonly standsAlone?: boolean;
}

export type Ending = { readonly spend: Spend; readonly milliseconds: number } & (
  | { readonly status: "done"; readonly result: Value }
  | { readonly status: "failed" | "unfinished"; readonly message: string }
);

export interface RunnerOptions extends Pick<RunOptions, "env" | "replies" | "privatePaths"> {
  readonly model: Model;
  readonly budget: Budget;
  readonly signal: AbortSignal;
  readonly retryFailed?: boolean;
  readonly repeatTools?: boolean;
  notify(message: string): void;
}

/** Brings runs to their ends. A run's journal is all the state that an evaluation has, so it resumes as runs do. */
export class Runner {
  /** What this process has paid, over all runs. */
  readonly account: Account;
  /** Why no more runs are started. */
  halt: { readonly message: string; readonly isFault: boolean } | undefined;

  constructor(private readonly options: RunnerOptions) {
    const { model, budget, replies } = options;
    this.account = new Account(budget, NO_SPEND, new Clock(0), model, replies !== undefined);
  }

  get isStopping(): boolean {
    return this.halt !== undefined || this.options.signal.aborted;
  }

  async settle(job: Job): Promise<Ending> {
    let history: History | undefined;
    let ending: Ending;
    try {
      history = (await isRun(localStore, job.runDir)) ? await readRun(localStore, job.runDir) : undefined;
      const status = history?.end?.status;
      // A second try at a failed item would be paid for, and would flatter the score.
      const isOver =
        status === "done" || (status === "failed" && (!this.options.retryFailed || this.isStopping));
      const outcome = isOver || this.isStopping ? undefined : await this.run(job, history !== undefined);
      // What is read back has no key in it, and is what a resumed evaluation would see.
      if (outcome) history = await readRun(localStore, job.runDir);
      ending = endingOf(job, history, outcome);
    } catch (error) {
      const message = messageOf(error);
      if (!job.standsAlone && !(await isRun(localStore, job.runDir)))
        this.halt ??= { message, isFault: true };
      ending = { ...totalsOf(history), status: "unfinished", message };
    }
    if (ending.status === "done" && job.scratch) rmSync(scratchOf(job), { recursive: true, force: true });
    return ending;
  }

  /** Whether the job's folder holds a run that its workflow would have made too. It makes no call. */
  async reproduces({ workflow, program, runId, runDir }: Job): Promise<boolean> {
    if (!(await isRun(localStore, runDir))) return false;
    const { env, model } = this.options;
    const scratch = mkdtempSync(join(tmpdir(), "spexc-replay-"));
    try {
      const options = { runDir: scratch, replay: { runDir }, offline: true, program, runId, env };
      const outcome = await runWorkflow(workflow, { ...options, openModel: () => model });
      return isReproduced(await readRun(localStore, runDir), outcome);
    } catch {
      // The replay could not start, as when the workflow has a new input.
      return false;
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  }

  /** A spent budget, a bad key or an empty account is no failure of the item, so its run only pauses. */
  private refuse(error: unknown, signal: AbortSignal | undefined): never {
    if (!(error instanceof Interruption) || signal?.aborted) throw error;
    this.halt ??= { message: error.message, isFault: !(error instanceof Paused) };
    throw new Paused(error.message);
  }

  private run(job: Job, resume: boolean): Promise<Outcome> {
    const { env, model, replies, privatePaths, signal, repeatTools } = this.options;
    const scope = `${job.workflow.definition.name} ${job.program}`;
    const mounts = [...(job.mounts ?? [])];
    if (job.scratch) {
      mkdirSync(scratchOf(job), { recursive: true, mode: 0o700 });
      mounts.push({ source: scratchOf(job), name: job.scratch, isWritable: true });
    }
    return runWorkflow(job.workflow, {
      ...job,
      resume,
      mounts,
      env,
      replies,
      privatePaths,
      signal,
      openModel: () => model,
      sharedAccount: {
        pay: (effect, outer, ask) =>
          this.account.pay(effect, outer, ask, scope).catch((error: unknown) => this.refuse(error, outer)),
        payForTool: (effect, target, outer, call) =>
          this.account
            .payForTool(effect, target, outer, call, scope)
            .catch((error: unknown) => this.refuse(error, outer)),
      },
      wait: byAsking(({ about }) => (isAboutRepeat(about) && repeatTools ? "repeat" : undefined)),
      onEvent: (event) => {
        if (event.kind === "notice") this.options.notify(event.message);
        if (event.kind === "warning") this.options.notify(`warning: ${event.message}`);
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
  if (!question)
    return { ...totals, status: "unfinished", message: outcome?.message ?? "the evaluation stopped first" };
  const command = commandLine(["spexc", "runs", "answer", runDir, keyOf(question), "ANSWER"]);
  return {
    ...totals,
    status: "unfinished",
    message: isAboutRepeat(question.about)
      ? "a tool call may act a second time. --repeat-tools runs it all the same"
      : `it waits for an answer: ${question.prompt}\n${command}`,
  };
}

function isAboutRepeat(about: string): boolean {
  return about === "doubt" || about === "repeat";
}

function totalsOf(history: History | undefined): Pick<Ending, "spend" | "milliseconds"> {
  return { spend: history?.spend ?? NO_SPEND, milliseconds: history?.elapsed ?? 0 };
}

function scratchOf({ runDir }: Job): string {
  return realPathOf(join(runDir, "scratch"));
}
