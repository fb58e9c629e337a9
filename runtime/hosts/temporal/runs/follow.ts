import { LONGEST_SLEEP_SECONDS } from "../../../core/index.js";
import { keyOf, type Question } from "../../../journal/entries.js";
import { readRun } from "../../../journal/reader.js";
import type { Secrets } from "../../../journal/secrets.js";
import type { RunOptions } from "../../run/index.js";
import { listQuestions, shownQuestion } from "../../run/suspensions.js";
import { pass } from "../../waits/time.js";
import type { Runs } from "../client.js";
import type { Stop } from "../protocol.js";
import { answerKeyOf, type StoredRun } from "./stored-run.js";

export interface Caller extends Pick<RunOptions, "wait" | "signal"> {
  readonly secrets: Secrets;
  readonly notify: (message: string) => void;
}

/** Asks a run's questions, and returns when it has ended, or waits for longer than a local run would. */
export async function follow(runs: Runs, run: StoredRun, caller: Caller): Promise<Stop> {
  const { signal: interrupt, notify } = caller;
  const cancel = (): void => {
    notify("Stopping the run. A second Ctrl-C leaves that to the workers.");
    // If Temporal cannot be reached, following the run says so.
    runs.cancel(run.id).catch(() => {});
  };
  if (interrupt?.aborted) cancel();
  interrupt?.addEventListener("abort", cancel);
  const over = new AbortController();
  const asked = new Set<string>();
  try {
    let stop = await runs.follow(run.id, { signal: over.signal, notify });
    while (stop.isWaiting) {
      const next = runs.follow(run.id, { signal: over.signal, notify, after: stop.version });
      // A signal or a timer may move the run on while a person is being asked.
      const moved = new AbortController();
      void next.catch(() => {}).then(() => moved.abort());
      const signal = AbortSignal.any([moved.signal, ...(interrupt ? [interrupt] : [])]);
      const isDueSoon = (stop.wakeAt ?? Infinity) - Date.now() <= LONGEST_SLEEP_SECONDS * 1000;
      if (await askQuestions(run, asked, caller, signal)) await runs.wake(run.id);
      else if (!isDueSoon && !signal.aborted) return stop;
      stop = await next;
    }
    return stop;
  } finally {
    over.abort();
    interrupt?.removeEventListener("abort", cancel);
  }
}

/** Stores the answers to the questions that this process has not asked, and returns whether the run can go on. */
async function askQuestions(
  run: StoredRun,
  asked: Set<string>,
  caller: Caller,
  signal: AbortSignal,
): Promise<boolean> {
  let hasNews = false;
  for (const question of listQuestions((await readRun(run.store, run.id)).waiting)) {
    const key = answerKeyOf(question);
    if (asked.has(key)) continue;
    const text = await ask(question, caller, signal);
    if (text === undefined && signal.aborted) break;
    asked.add(key);
    // Only an `input` can have a default to take.
    if (text === undefined && question.about !== "input") continue;
    await run.saveAnswer(key, text ?? null);
    hasNews = true;
  }
  return hasNews;
}

async function ask(
  question: Question,
  { wait, secrets }: Caller,
  outer: AbortSignal,
): Promise<string | undefined> {
  const { until = Infinity } = question;
  const over = new AbortController();
  const signal = AbortSignal.any([outer, over.signal]);
  if (until <= Date.now()) return undefined;
  void pass(until - Date.now(), signal).then(() => over.abort());
  const suspension = { id: keyOf(question), question: shownQuestion(question, secrets) };
  return await wait?.(suspension, signal).finally(() => over.abort());
}
