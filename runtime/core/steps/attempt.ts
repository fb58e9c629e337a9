import { withinTime } from "../deadline.js";
import { Interruption, Skipped, StepFailure, type CallSite } from "../errors.js";
import { branchesAround, recordFailure, warn, type Frame, type StepContext } from "../frame.js";
import type { StepInfo } from "../host.js";
import type { Follow } from "../labels/follow.js";
import type { Rules } from "../rules.js";
import { ValueError } from "../values/value.js";
import { DefaultLimitReached } from "./limits.js";

export interface StepOptions {
  /** The author's label, for progress and errors. */
  name?: string;
  /** How many more times to try after a failure. */
  retry?: number;
  /** Seconds that one attempt may take. */
  timeout?: number;
  /** The file's `approve`, `allow` and `bind`, with the values that variables have at this step. */
  rules?: Rules;
  /** In a program with an unguarded flow of untrusted text. */
  labels?: Follow;
}

/** Runs a step under its `retry` and `timeout`, and reports it. Any error is thrown as a `StepFailure`. */
export async function runStep<T>(
  frame: Frame,
  step: StepInfo,
  { retry = 0, timeout = Infinity, rules, labels }: StepOptions,
  action: (context: StepContext) => Promise<T>,
  site: CallSite = new Error("call site"),
): Promise<T> {
  const { host } = frame.shared;
  if (!globalThis.SPEXC_NO_LABELS && labels) action = labels(action);
  // A batch may take a day, and is paid for even if nothing waits for it.
  if (frame.config.batch && step.kind !== "tool" && step.kind !== "input") timeout = Infinity;
  const timeoutError = (): Error => new TimedOut(`timed out after ${timeout} s`);
  host.report({ kind: "start", step, branches: step.kind === "call" ? branchesAround(frame) : undefined });
  for (let tries = 1; ; tries += 1) {
    const attempt = tries === 1 ? step : { ...step, id: `${step.id}.try${tries}` };
    try {
      const result = await withinTime(timeout, timeoutError, frame.signal, (signal) =>
        action({ frame, step: attempt, signal, rules: rules?.within(frame.rules) ?? frame.rules }),
      );
      host.report({ kind: "end", step, outcome: "done" });
      return result;
    } catch (error) {
      // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- The host expects that a use of it may fail.
      if (!globalThis.SPEXC_NO_TOOLS && error instanceof Skipped) return "" as T;
      if (error instanceof Interruption) {
        host.report({ kind: "end", step, outcome: "interrupted" });
        throw error;
      }
      const failure = error instanceof StepFailure ? error : new StepFailure(step, site, error);
      const isAtLimit = failure.cause instanceof DefaultLimitReached;
      if (tries > retry || isAtLimit || frame.signal?.aborted) {
        const isOwn = failure !== error && !isAtLimit && !(error instanceof TimedOut);
        host.report({ kind: "end", step, outcome: "failed", failedTry: isOwn ? attempt.id : undefined });
        throw failure;
      }
      const message = await recordFailure(frame, attempt, `${attempt.id}#retried`, failure.message);
      warn(frame, step.id, `trying again after: ${message}`);
    }
  }
}

/** The message for an `on_error` handler. An error that is not the step's own failure is rethrown. */
export async function recover(frame: Frame, id: string, thrown: unknown): Promise<string> {
  if (thrown instanceof ValueError)
    return (frame.shared.probes?.recovered?.(id, thrown.message), thrown.message);
  if (!(thrown instanceof StepFailure) || frame.signal?.aborted) throw thrown;
  return await recordFailure(frame, { ...thrown.step, id }, `${id}#handled`, thrown.message);
}

class TimedOut extends Error {}
