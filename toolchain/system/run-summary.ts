import { countFailures, failedItemsIn, shownStatus } from "../../runtime/hosts/failed-items.js";
import { waitsIn } from "../../runtime/hosts/run/suspensions.js";
import type { Waiting } from "../../runtime/hosts/suspension.js";
import { choicesOf } from "../../runtime/journal/answers.js";
import {
  keyOf,
  type History,
  type ItemReport,
  type Spend,
  type Warning,
} from "../../runtime/journal/index.js";
import type { Store } from "../../runtime/storage/store.js";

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
