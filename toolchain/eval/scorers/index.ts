import { describe, isList, isMap, mapIn, type Value } from "../../../runtime/core/index.js";
import type { BoxedScorer, ChoiceScorer, ExactScorer, NumericScorer, Scorer } from "../reader.js";
import { scoreBoxed } from "./boxed.js";
import { chosenIn, scoreChoice } from "./choice.js";
import { scoreExact, structureOf } from "./exact.js";
import { scoreNumeric } from "./numeric.js";
import { NO_ANSWER, type Verdict } from "./verdict.js";

/** How a baseline is asked to give its answer. It depends on the kind of scorer, and never on what is expected. */
export const ANSWER_FORMS: Readonly<Partial<Record<Scorer["kind"], string>>> = {
  choice: "the letter of the right option, or the letters if several are right",
  numeric: "one number, with no unit",
  boxed: "in \\boxed{}",
};

type Comparing = ExactScorer | ChoiceScorer | NumericScorer | BoxedScorer;

/** The scorers of a single answer. It throws if a right answer would fail only because of the data's shape. */
export function compareWith(scorer: Comparing, result: Value): Verdict {
  const verdict = bestOf(scorer, result);
  if (verdict.score === 1) return verdict;
  const isRight = (way: Comparing, part: Value): boolean => bestOf(way, part).score === 1;
  const [found, wanted] = [structureOf(result), structureOf(scorer.expected)];
  if (isMap(found) && !isMap(wanted)) {
    const name = Object.keys(found).find((key) => isRight(scorer, found[key] ?? null));
    if (name !== undefined)
      throw new Error(`the result is a map, and the expected answer is not. Give --field ${name}`);
  }
  if (scorer.kind === "exact" && isMap(wanted) && !isMap(found)) {
    const name = Object.keys(wanted).find((key) =>
      isRight({ ...scorer, expected: wanted[key] ?? null }, result),
    );
    if (name !== undefined)
      throw new Error(`the expected answer is a map, and the result is not. Give --expected COLUMN.${name}`);
  }
  return verdict;
}

/** An expected list stands for itself, or for the answers that are accepted. */
function bestOf(scorer: Comparing, result: Value): Verdict {
  switch (scorer.kind) {
    case "exact": {
      const listed = structureOf(scorer.expected);
      // A list with one of the expected items is an incomplete answer.
      const fits = (each: Value): boolean => !isList(structureOf(result)) || isList(structureOf(each));
      const accepted = [scorer.expected, ...(isList(listed) ? listed.filter(fits) : [])];
      return best(accepted.map((expected) => scoreExact({ ...scorer, expected }, result)));
    }
    case "choice":
      return scoreChoice(scorer, result);
    case "numeric":
      return scoreNumeric(scorer, result);
    case "boxed":
      return best([scorer.expected].flat().map((expected) => scoreBoxed(expected, result)));
  }
}

function best(verdicts: readonly Verdict[]): Verdict {
  return verdicts.find(({ score }) => score === 1) ?? verdicts[0] ?? NO_ANSWER;
}

/** Throws if no result could be scored by it. */
export function checkScorer(scorer: Scorer): void {
  if (scorer.kind === "choice" && chosenIn(scorer.expected) === undefined)
    throw new Error(
      `the expected answer must be letters, as in B or "A, C", but it is ${describe(scorer.expected)}`,
    );
  if (
    scorer.kind === "fields" &&
    !isList(scorer.expected) &&
    Object.keys(mapIn(scorer.expected) ?? {}).length === 0
  )
    throw new Error("the expected answer has no field to score");
  if (scorer.kind === "judge" && scorer.scale !== undefined && scorer.scale < 2)
    throw new Error("a judge's scale must reach 2 at least");
}

/** Whether its scores lie between 0 and 1, rather than at one end. Of a function, only its scores tell. */
export function isGraded(scorer: Scorer): boolean {
  return (
    scorer.kind === "fields" ||
    (scorer.kind === "judge" && (scorer.scale !== undefined || scorer.rubrics.length > 1))
  );
}
