import { difference, sum, type Estimate } from "./statistics.js";

/** How often noise alone may be taken for a drop, or for a gain. */
const LEVEL = 0.05;
/** With fewer items than this, even a drop in all of them could be noise. */
export const FEWEST_ITEMS = Math.ceil(-Math.log2(LEVEL));

/** Gaps are rounded to this many steps, or to fewer if the test would otherwise take more additions than `MAX_WORK`. */
const STEPS = 1000;
const MAX_WORK = 1e8;
const ROUNDING = 1e-9;

export interface Paired {
  /** The mean gain, with its 95% interval. */
  readonly difference: Estimate;
  /** How often noise alone gives a change this large in this direction. */
  readonly p: number;
  readonly change: "better" | "worse" | "noise";
}

/** Compares `scores` with `others`, which are of the same items in the same order. There must be at least one. */
export function comparePaired(scores: readonly number[], others: readonly number[]): Paired {
  if (scores.length === 0 || scores.length !== others.length)
    throw new Error(`cannot pair ${scores.length} scores with ${others.length}`);
  const gaps = scores.map((score, index) => gapBetween(score, others[index] ?? 0));
  const sign = Math.sign(sum(gaps));
  const p = chanceOfGain(gaps.map((gap) => sign * gap).filter((gap) => gap !== 0));
  const isGraded = [...scores, ...others].some((score) => !Number.isInteger(score));
  return {
    difference: difference(scores, others, isGraded),
    p,
    change: p > LEVEL ? "noise" : sign > 0 ? "better" : "worse",
  };
}

export function gapBetween(score: number, other: number): number {
  return Math.abs(score - other) < ROUNDING ? 0 : score - other;
}

/**
 * The exact one-sided permutation test. If nothing has changed, each gap is as likely to have the other sign, so this
 * is the share of all choices of signs that lose no more than was lost. For right or wrong scores it is McNemar's.
 */
function chanceOfGain(gaps: readonly number[]): number {
  const largest = gaps.reduce((most, gap) => Math.max(most, Math.abs(gap)), 0);
  const steps = Math.max(1, Math.min(STEPS, Math.floor(MAX_WORK / gaps.length ** 2)));
  // Many small gaps must not be rounded away beside one large one.
  const weights = gaps.map(
    (gap) => Math.sign(gap) * Math.max(1, Math.round((Math.abs(gap) / largest) * steps)),
  );
  const lost = -sum(weights.filter((weight) => weight < 0));
  // The chance of each loss up to that one.
  const chances = new Float64Array(lost + 1).fill(1, 0, 1);
  for (const weight of weights.map(Math.abs))
    for (let loss = lost; loss >= 0; loss--)
      chances[loss] = ((chances[loss] ?? 0) + (loss < weight ? 0 : (chances[loss - weight] ?? 0))) / 2;
  return chances.reduce((total, chance) => total + chance, 0);
}
