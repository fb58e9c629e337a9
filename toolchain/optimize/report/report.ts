import type { Value, ValueMap } from "../../../runtime/core/index.js";
import { addSpend, type Spend } from "../../../runtime/journal/history.js";
import type { DataItem } from "../../eval/data/index.js";
import type { Trial } from "../../eval/evaluation.js";
import { feedbackOn } from "../../eval/feedback.js";
import { comparePaired, gapBetween, type Paired } from "../../eval/report/paired.js";
import { estimate, type Estimate } from "../../eval/report/statistics.js";
import { costOf, isCheaper, scoresOf, type Candidate } from "../candidate.js";
import { changedFiles, diffOf } from "../files.js";
import type { Search } from "../search.js";
import type { Splits } from "../splits.js";
import { isStuck } from "../trials.js";

/** A cheaper candidate keeps the score if it loses at most this much, and the interval's low end is no worse than that. */
const KEPT = { mean: -0.01, low: -0.1 };

export interface Report {
  readonly workflow: string;
  /** Whether the finalist should replace the original, and why. */
  readonly verdict: "better" | "cheaper" | "unchanged";
  readonly seed: number;
  /** The ids of the items. */
  readonly splits: Readonly<Record<keyof Splits, readonly string[]>>;
  /** How many rows are in no split: they repeat another's inputs, or are past the splits' sizes. */
  readonly leftOut: number;
  /** The number of the candidate that won on the validation items. */
  readonly finalist: number;
  /** Absent if that is the original. */
  readonly heldOut?: HeldOut;
  /** Those that were scored on validation items, of which the first is the original. */
  readonly candidates: readonly CandidateReport[];
  readonly refused: readonly { readonly title: string; readonly reason: string }[];
  /** How many runs of candidates scored 0 because they needed a side effect or a person. */
  readonly stuck: number;
  /** The budget kept something from being tried. */
  readonly isLimited: boolean;
  readonly isScripted: boolean;
  readonly judge?: string;
  /** Each distinct request counts once, whichever command paid for it. */
  readonly spend: { readonly search: Spend; readonly heldOut: Spend };
  /** The finalist's, whatever the verdict. */
  readonly files: readonly { readonly path: string; readonly text: string }[];
  readonly diff: string;
}

export interface CandidateReport extends Pick<Candidate, "number" | "parent" | "title"> {
  /** How many validation items it was scored on before it lost. The search chose by these, so the scores flatter. */
  readonly items: number;
  readonly score: Estimate;
  /** Of one run. */
  readonly cost: Spend;
}

/** The original and the finalist on the test items. */
export interface HeldOut extends Paired {
  readonly before: Estimate;
  readonly after: Estimate;
  readonly costBefore: Spend;
  readonly costAfter: Spend;
  /** The items whose score differs, from the worst drop to the best gain. */
  readonly changed: readonly ChangedItem[];
}

export interface ChangedItem {
  readonly id: string;
  readonly place: string;
  readonly inputs: ValueMap;
  readonly expected?: Value;
  readonly before: Outcome;
  readonly after: Outcome;
}

export interface Outcome extends Pick<Trial, "score" | "result" | "runDir"> {
  readonly feedback: string;
}

export function reportOn(search: Search, splits: Splits, searched: Spend): Report {
  const { setting, best, original, candidates, ledger } = search;
  const { train, validation, test } = splits;
  const heldOut = best === original ? undefined : compare(original, best, test);
  const hasOtherModel = [...best.changes.values()].some(({ model }) => model !== undefined);
  const files = changedFiles(search.project, best);
  const idsOf = (items: readonly DataItem[]): string[] => items.map(({ id }) => id);
  return {
    workflow: setting.workflow.definition.name,
    verdict: heldOut ? verdictOn(heldOut, hasOtherModel && isCheaper(best, original, test)) : "unchanged",
    seed: search.flags.seed ?? 0,
    splits: { train: idsOf(train), validation: idsOf(validation), test: idsOf(test) },
    leftOut: setting.data.items.length - train.length - validation.length - test.length,
    finalist: best.number,
    heldOut,
    candidates: candidates.flatMap((candidate) => {
      const { number, parent, title } = candidate;
      const scores = scoresOf(candidate, validation);
      if (scores.length === 0) return [];
      return {
        number,
        parent,
        title,
        items: scores.length,
        score: estimateOf(scores),
        cost: costOf(candidate, validation),
      };
    }),
    refused: search.refused,
    stuck: candidates.flatMap(({ trials }) => [...trials.values()].filter(isStuck)).length,
    isLimited: search.isLimited,
    isScripted: setting.script !== undefined,
    judge: test.some(({ scorer }) => scorer.kind === "judge") ? setting.judgeModel : undefined,
    spend: { search: searched, heldOut: addSpend(ledger.spend, searched, -1) },
    files: files.map(({ path, text }) => ({ path, text })),
    diff: diffOf(files),
  };
}

/** As in an evaluation's report, a cost that is unknown is null. */
export function reportJson(report: Report): string {
  return JSON.stringify(report, (key, value: unknown) => (key === "usd" ? (value ?? null) : value));
}

/** The test is one-sided and the interval is not, so a gain can pass the test while the interval beside it includes 0. */
export function verdictOn({ change, difference }: Paired, hasCheaperModel: boolean): Report["verdict"] {
  if (change === "better" && difference.low > 0) return "better";
  const isKept = change !== "worse" && difference.mean >= KEPT.mean && difference.low >= KEPT.low;
  return hasCheaperModel && isKept ? "cheaper" : "unchanged";
}

function compare(original: Candidate, finalist: Candidate, test: readonly DataItem[]): HeldOut {
  const changed = test.flatMap((item): ChangedItem[] => {
    const { id, place, inputs, scorer } = item;
    const [before, after] = [original, finalist].map(({ trials }) => {
      const trial = trials.get(item);
      return (
        trial && {
          score: trial.score,
          result: trial.result,
          runDir: trial.runDir,
          feedback: feedbackOn(trial, scorer.expected),
        }
      );
    });
    if (!before || !after || gapBetween(after.score, before.score) === 0) return [];
    return [{ id, place, inputs, expected: scorer.expected, before, after }];
  });
  const gainOf = ({ before, after }: ChangedItem): number => after.score - before.score;
  return {
    ...comparePaired(scoresOf(finalist, test), scoresOf(original, test)),
    before: estimateOf(scoresOf(original, test)),
    after: estimateOf(scoresOf(finalist, test)),
    costBefore: costOf(original, test),
    costAfter: costOf(finalist, test),
    changed: changed.toSorted((a, b) => gainOf(a) - gainOf(b)),
  };
}

function estimateOf(scores: readonly number[]): Estimate {
  return estimate(scores, !scores.every(Number.isInteger));
}
