import type { DataItem } from "../eval/data/index.js";
import { comparePaired, gapBetween } from "../eval/report/paired.js";
import { costOf, isCheaper, scoresOf, totalScoreOf, type Candidate } from "./candidate.js";
import type { Search } from "./search.js";

const FIRST_ROUND = 8;

/**
 * Successive halving on the validation items. Each round doubles the items, and keeps the better half of the challengers
 * unless they trail. They are listed from the most promising, and one must score more than the best so far to replace it.
 */
export async function race(search: Search, challengers: readonly Candidate[]): Promise<Candidate> {
  const { best, ledger, splits } = search;
  const [opening = [], ...later] = roundsOf(splits.validation);
  let field = [best, ...challengers];
  // A small budget is better spent on a few challengers than on a first round alone.
  while (field.length > 2 && !ledger.covers(field, opening, 3)) field.pop();
  // One run shows what a candidate costs, and puts its examples in the provider's cache for the others.
  for (const each of field)
    if (ledger.covers([each], opening.slice(0, 1))) await search.trials.score(each, opening.slice(0, 1));
  field = field.filter((each) => each === best || ledger.covers([best, each], opening));
  search.isLimited ||= field.length <= challengers.length;

  let leader = best;
  for (const items of [opening, ...later]) {
    while (field.length > 1 && !ledger.covers(field, items)) {
      search.isLimited = true;
      field = field.toSpliced(
        field.findLastIndex((each) => each !== best),
        1,
      );
    }
    if (field.length === 1) break;
    for (const each of field) await search.validate(each, items);
    const isLast = items.length === splits.validation.length;
    const tokensOf = (each: Candidate): number => costOf(each, items).inputTokens;
    const ranked = field.toSorted(
      (a, b) =>
        gapBetween(totalScoreOf(b, items), totalScoreOf(a, items)) ||
        Number(b === best) - Number(a === best) ||
        (isLast || totalScoreOf(a, items) === items.length ? tokensOf(a) - tokensOf(b) : 0),
    );
    const [first = best, second] = ranked;
    const others = ranked.filter((each) => each !== best);
    const half = others.slice(0, Math.ceil(others.length / 2));
    // The first round is too short to leave one candidate alone.
    const isSpared = (each: Candidate): boolean => items === opening && each === second && first !== best;
    leader = first;
    field = ranked.filter(
      (each) => isSpared(each) || ((each === best || half.includes(each)) && !trails(each, first, items)),
    );
  }
  return leader;
}

/** Whether a candidate costs less than the best so far, and scores as much on the validation items. */
export async function keepsScore(search: Search, candidate: Candidate): Promise<boolean> {
  const { best, ledger, splits } = search;
  for (const items of [splits.validation.slice(0, 1), ...roundsOf(splits.validation)]) {
    if (!ledger.covers([best, candidate], items)) {
      search.isLimited = true;
      return false;
    }
    for (const each of [best, candidate]) await search.validate(each, items);
    if (items.length > 1 && (trails(candidate, best, items) || !isCheaper(candidate, best, items)))
      return false;
  }
  return gapBetween(totalScoreOf(candidate, splits.validation), totalScoreOf(best, splits.validation)) >= 0;
}

/** The first quarter of the items, the first half, and all of them. */
function roundsOf(items: readonly DataItem[]): DataItem[][] {
  const sizes = [4, 2, 1].map((part) => Math.max(FIRST_ROUND, Math.ceil(items.length / part)));
  return [...new Set(sizes.map((size) => Math.min(size, items.length)))].map((size) => items.slice(0, size));
}

/** By more than a standard error. The held-out test has the strict rule, so here it is cheap to be wrong. */
function trails(candidate: Candidate, leader: Candidate, items: readonly DataItem[]): boolean {
  const { mean, high } = comparePaired(scoresOf(candidate, items), scoresOf(leader, items)).difference;
  return mean + (high - mean) / 2 < 0;
}
