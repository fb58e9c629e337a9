/** Runs a workflow in a run folder. It knows no terminal, never exits, and shares nothing with other runs. */

import { setMaxListeners } from "node:events";
import {
  ContractError,
  DefaultLimitReached,
  failedStepOf,
  messageOf,
  Paused,
  Run,
  StepFailure,
  watchPatternsWith,
  type Value,
  type Workflow,
} from "../../core/index.js";
import type { End } from "../../journal/entries.js";
import { withoutDigests } from "../../journal/references.js";
import { ModelUnavailable } from "../../model/model.js";
import { watched } from "../../tools/watchdog.js";
import { BudgetSpent } from "./budget.js";
import { Stopped } from "./drain.js";
import type { RunState } from "./effects/handler.js";
import type { Outcome, RunOptions } from "./options.js";
import { prepare, type Prepared } from "./prepare.js";
import { Diverged } from "./recall.js";
import { retryOf } from "./retry/plan.js";
import { listQuestions, listWaits } from "./suspensions.js";

export type * from "./options.js";

/** Throws only if the run cannot start, in which case nothing has been made or changed. */
export function runWorkflow(workflow: Workflow, options: RunOptions): Promise<Outcome> {
  return withRun(workflow, options, (prepared) => execute(workflow, prepared));
}

/** Holds the run open for the action. */
export async function withRun<T>(
  workflow: Workflow,
  options: RunOptions,
  action: (prepared: Prepared) => T | Promise<T>,
): Promise<T> {
  watchPatternsWith(watched);
  const cleanups: (() => unknown)[] = [];
  try {
    return await action(await prepare(workflow, options, (cleanup) => cleanups.unshift(cleanup)));
  } finally {
    for (const cleanup of cleanups)
      await Promise.resolve()
        .then(cleanup)
        .catch(() => {});
  }
}

export async function execute(workflow: Workflow, { host, run, paid, children }: Prepared): Promise<Outcome> {
  const { setup, log, clock, redaction, failures, reporter, drain } = run;
  setMaxListeners(0, drain.signal);

  let ending: { result: Value } | { error: unknown };
  try {
    ending = await drain.around(async () => {
      const result = await workflow.checked(Run.on(host, drain.signal), setup.inputs);
      await paid.finish(drain.signal);
      return { result };
    });
  } catch (error) {
    ending = { error };
    const cause = error instanceof StepFailure && error.cause;
    if (cause instanceof ContractError && cause.step) failures.noteBrokenContract(cause.step);
  }
  const warnings = reporter.close();
  const recordedResult = "result" in ending ? redaction.inResult(ending.result) : null;
  try {
    if (!("error" in ending && isCutShort(ending.error))) await run.scheduler.run(() => run.recall.review());
    const lines = failures.rejectedLines;
    if (lines.length > 0) log.append({ kind: "withdrawal", reason: "rejected", lines });
    await log.end({
      kind: "end",
      ...("error" in ending
        ? { status: statusOf(ending.error), message: messageOf(ending.error), ...causeOf(ending.error) }
        : { status: "done", result: recordedResult }),
    });
  } catch (error) {
    ending = { error };
  }

  const totals = {
    warnings,
    failures: run.loops?.failedItems ?? [],
    spend: run.account.spend,
    reused: reporter.reused,
    elapsed: clock.now(),
  };
  if ("result" in ending) {
    const result = withoutDigests(ending.result);
    return { status: "done", result, recordedResult, isResumable: true, questions: [], ...totals };
  }
  const { error } = ending;
  return {
    status: statusOf(error),
    result: null,
    message: redaction.inMessage(messageOf(error)),
    failure: error instanceof StepFailure ? { step: error.step, site: error.site } : undefined,
    spentLimit: error instanceof BudgetSpent ? error.limit : undefined,
    isResumable: !(error instanceof Diverged),
    ...(!globalThis.SPEXC_NO_FAILURES && error instanceof Diverged && { needsRetry: isRetryable(run) }),
    questions: listQuestions(run.suspensions.open.flatMap(({ question }) => question ?? [])),
    ...(!globalThis.SPEXC_NO_WAITS && error instanceof Paused && { waits: listWaits(run.suspensions.open) }),
    ...(!globalThis.SPEXC_NO_CHILDREN &&
      error instanceof Paused &&
      children?.remote.unfinished.length && { children: children.remote.unfinished }),
    ...totals,
  };
}

function isRetryable({ options, recall }: RunState): boolean {
  return !options.retryFailed && retryOf(recall.history) !== undefined;
}

/** The run stopped early, so its unused journal entries may still be valid. */
function isCutShort(error: unknown): boolean {
  return (
    error instanceof Stopped || (error instanceof StepFailure && error.cause instanceof DefaultLimitReached)
  );
}

function causeOf(error: unknown): Pick<End, "failedStep" | "missingModel"> {
  if (!(error instanceof StepFailure)) return {};
  return {
    failedStep: failedStepOf(error),
    missingModel: error.cause instanceof ModelUnavailable || undefined,
  };
}

function statusOf(error: unknown): Outcome["status"] {
  if (error instanceof Paused) return "paused";
  return error instanceof Stopped ? "interrupted" : "failed";
}
