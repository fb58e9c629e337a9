export interface Estimate {
  readonly mean: number;
  /** The ends of its 95% confidence interval. */
  readonly low: number;
  readonly high: number;
}

const TAIL = 0.025;
const Z = 1.959964;
const ROUNDING = 1e-9;
/** Student's t at 97.5%, for 1 to 4 degrees of freedom. Past those, the series in `criticalT` is within 0.001. */
const FIRST_T = [12.7062, 4.3027, 3.1824, 2.7764];

/** The mean of scores from 0 to 1: with Wilson's interval if each is right or wrong, and Student's if they are graded. */
export function estimate(scores: readonly number[], isGraded: boolean): Estimate {
  if (isGraded) return student(scores, 0);
  const [count, mean] = [scores.length, meanOf(scores)];
  const weight = Z ** 2 / count;
  const margin = Z * Math.sqrt((mean * (1 - mean) + weight / 4) / count);
  return around(mean, (mean + weight / 2) / (1 + weight), margin / (1 + weight), 0);
}

/**
 * How much better `scores` are than `others` on the same items. Pairing takes out how hard each item is. For right or
 * wrong scores this is Agresti and Min's interval, which adds half an item to each of the four outcomes.
 */
export function difference(
  scores: readonly number[],
  others: readonly number[],
  isGraded: boolean,
): Estimate {
  const gaps = scores.map((score, index) => score - (others[index] ?? 0));
  if (isGraded) return student(gaps, -1);
  const count = gaps.length + 2;
  const net = sum(gaps);
  const discordant = sum(gaps.map(Math.abs)) + 1;
  return around(meanOf(gaps), net / count, (Z * Math.sqrt(discordant - net ** 2 / count)) / count, -1);
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

function student(values: readonly number[], min: number): Estimate {
  const [mean, freedom] = [meanOf(values), values.length - 1];
  if (freedom === 0) return { mean, low: min, high: 1 };
  if (values.every((value) => Math.abs(value - mean) < ROUNDING)) {
    // Equal values show no spread, yet this share of all items could lie anywhere and have been missed.
    const missed = 1 - TAIL ** (1 / values.length);
    return { mean, low: mean - missed * (mean - min), high: mean + missed * (1 - mean) };
  }
  const variance = sum(values.map((value) => (value - mean) ** 2)) / freedom;
  return around(mean, mean, criticalT(freedom) * Math.sqrt(variance / values.length), min);
}

/** The Cornish-Fisher expansion, with its terms worked out at 97.5%. */
function criticalT(freedom: number): number {
  const terms = [Z, 2.372271, 2.822499, 2.55585, 1.589534];
  return FIRST_T[freedom - 1] ?? sum(terms.map((term, power) => term / freedom ** power));
}

function around(mean: number, centre: number, margin: number, min: number): Estimate {
  const [low, high] = [Math.min(mean, centre - margin), Math.max(mean, centre + margin)];
  return { mean, low: Math.max(min, low), high: Math.min(1, high) };
}

export function meanOf(values: readonly number[]): number {
  return sum(values) / values.length;
}
