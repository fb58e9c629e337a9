import type { Spend } from "../../runtime/journal/history.js";
import type { DataItem } from "../eval/data/index.js";
import type { Trial } from "../eval/evaluation.js";
import { totalOf } from "../eval/report/report.js";
import { sum } from "../eval/report/statistics.js";
import type { Version } from "./project.js";

/** A version of the workflow, with the items that it has been scored on so far. */
export interface Candidate extends Version {
  /** The original is 0. */
  readonly number: number;
  /** The number of the one that it was made from. */
  readonly parent?: number;
  /** How it differs from that one. */
  readonly title: string;
  readonly trials: Map<DataItem, Trial>;
}

/** Of those of the items that it has been scored on. */
export function trialsOf({ trials }: Candidate, items: readonly DataItem[]): Trial[] {
  return items.flatMap((item) => trials.get(item) ?? []);
}

export function scoresOf(candidate: Candidate, items: readonly DataItem[]): number[] {
  return trialsOf(candidate, items).map(({ score }) => score);
}

export function totalScoreOf(candidate: Candidate, items: readonly DataItem[]): number {
  return sum(scoresOf(candidate, items));
}

export function meanSpendOf(spends: readonly Spend[]): Spend {
  const { calls, inputTokens, outputTokens, usd } = totalOf(spends);
  const count = Math.max(1, spends.length);
  return {
    calls: calls / count,
    inputTokens: inputTokens / count,
    outputTokens: outputTokens / count,
    usd: usd && usd / count,
  };
}

/** What one run costs, without the scoring. */
export function costOf(candidate: Candidate, items: readonly DataItem[]): Spend {
  return meanSpendOf(trialsOf(candidate, items).map(({ usage }) => usage));
}

/** A model with no price is taken to be cheaper, since the user has named it as one to try. */
export function isCheaper(candidate: Candidate, other: Candidate, items: readonly DataItem[]): boolean {
  const [own, others] = [costOf(candidate, items).usd, costOf(other, items).usd];
  return own === undefined || others === undefined || own < others;
}
