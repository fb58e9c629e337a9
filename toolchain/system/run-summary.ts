import { choicesOf } from "../../runtime/journal/answers.js";
import { keyOf, type History, type Spend, type Warning } from "../../runtime/journal/index.js";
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
  warnings: readonly Warning[];
  questions: { id: string; about: string; prompt: string; answers: string }[];
}

export async function summaryOf(
  store: Store,
  runDir: string,
  { setup, end, date, spend, elapsed, waiting, warnings }: History,
): Promise<Summary> {
  return {
    runDir,
    workflow: setup.workflow,
    status: end?.status ?? ((await store.isLeased(runDir)) ? "running" : "crashed"),
    started: date,
    usage: spend,
    milliseconds: elapsed,
    message: end?.message,
    warnings,
    questions: waiting.map((each) => ({
      id: keyOf(each),
      about: each.about,
      prompt: each.prompt,
      answers: choicesOf(each),
    })),
  };
}
