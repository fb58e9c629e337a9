import type { Ending } from "./attempt.js";
import type { RunRecord } from "./record.js";
import type { RunnerOptions } from "./runner.js";

export function applyEnding(run: RunRecord, { status, result, message, spentLimit, waits }: Ending): void {
  Object.assign(run, { status, result, message, spentLimit, waits, isCancelling: undefined });
  if (status !== "paused") run.questions = [];
  // A run may fail before it comes to an answer that was accepted.
  if (status !== "paused" && status !== "failed") run.answers = {};
  // A run that sleeps has nothing to tell.
  if (run.thread) run.thread.hasNews = !waits?.length || run.questions.length > 0 || spentLimit !== undefined;
}

/** Logs and counts a run that has paused or finished. */
export function reportStop(
  run: RunRecord,
  { place }: Ending,
  { log, metrics }: Pick<RunnerOptions, "log" | "metrics">,
): void {
  const { id, workflow, status, usage, message = "" } = run;
  metrics?.runStopped(run);
  const about = `run ${id} of ${workflow}`;
  const line = status === "failed" ? `error: ${about}: ${place ?? "it failed"}` : `The ${about} is ${status}`;
  const detail = place === undefined ? message : message.slice(`${place}: `.length);
  log(line, { run: id, program: workflow, status, usage, detail });
}
