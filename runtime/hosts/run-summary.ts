import pLimit from "p-limit";
import { messageOf } from "../core/index.js";
import { runsIn } from "./run-folders.js";
import { countFailures, failedItemsIn, shownStatus } from "./failed-items.js";
import { waitsIn } from "./run/suspensions.js";
import type { Waiting } from "./suspension.js";
import { choicesOf } from "../journal/answers.js";
import { keyOf, readRun, type History, type ItemReport, type Spend, type Warning } from "../journal/index.js";
import type { Store } from "../storage/store.js";

export interface Summary {
  runDir: string;
  workflow: string;
  /** As the run ended, or else `running` or `crashed`. */
  status: string;
  started: string;
  usage: Spend;
  milliseconds: number;
  message?: string;
  failures: readonly ItemReport[];
  warnings: readonly Warning[];
  questions: { id: string; about: string; prompt: string; answers: string }[];
  waits: readonly Waiting[];
}

export interface Unreadable {
  runDir: string;
  status: "unreadable";
  message: string;
}

/** The summaries are sorted by their start. */
export async function summariesIn(
  store: Store,
  folder: string,
): Promise<{ summaries: Summary[]; damaged: Unreadable[] }> {
  const summaries: Summary[] = [];
  const damaged: Unreadable[] = [];
  await pLimit(8).map(await runsIn(store, folder), async (runDir) => {
    try {
      summaries.push(await summaryOf(store, runDir, await readRun(store, runDir)));
    } catch (error) {
      damaged.push({ runDir, status: "unreadable", message: messageOf(error) });
    }
  });
  const byName = (a: { runDir: string }, b: { runDir: string }): number => (a.runDir < b.runDir ? -1 : 1);
  return {
    summaries: summaries.toSorted((a, b) => Date.parse(a.started) - Date.parse(b.started) || byName(a, b)),
    damaged: damaged.toSorted(byName),
  };
}

export async function summaryOf(store: Store, runDir: string, history: History): Promise<Summary> {
  const { setup, end, date, spend, elapsed, waiting, warnings } = history;
  const failures = failedItemsIn(history);
  const status = end
    ? shownStatus(end.status, failures)
    : (await store.isLeased(runDir))
      ? "running"
      : "crashed";
  return {
    runDir,
    workflow: setup.workflow,
    status,
    started: date,
    usage: spend,
    milliseconds: elapsed,
    message: status === "partial" ? countFailures(failures) : end?.message,
    failures,
    warnings,
    questions: waiting.map((each) => ({
      id: keyOf(each),
      about: each.about,
      prompt: each.prompt,
      answers: choicesOf(each),
    })),
    waits: waitsIn(history),
  };
}
