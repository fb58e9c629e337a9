import * as z from "zod/mini";
import { problemsWith, type Value } from "../../../runtime/core/index.js";
import type { DataItem } from "../data/index.js";
import type { FunctionScorer } from "../reader.js";
import type { Verdict } from "./verdict.js";

const RANGE = { error: "it must be true, false or a number from 0 to 1" };
const MARK = z.union([z.boolean(), z.number().check(z.gte(0, RANGE), z.lte(1, RANGE))], RANGE);

const SCORE = z.strictObject({
  score: MARK,
  feedback: z.optional(z.string()),
  fields: z.optional(z.record(z.string(), MARK)),
});

/** The function gets copies, since one that sorts a list would change the report. */
export async function scoreByFunction(
  scorer: FunctionScorer,
  result: Value,
  { inputs, row }: DataItem,
): Promise<Verdict> {
  const given = await scorer.score({
    ...structuredClone({ result, expected: scorer.expected, inputs }),
    row,
  });
  const whole = typeof given === "object" ? given : { score: given };
  const problems = problemsWith(SCORE, whole);
  if (problems) throw new Error(`the function returned what cannot be used: ${problems}`);
  const { score, feedback, fields } = whole;
  return {
    score: Number(score),
    fields: fields && Object.fromEntries(Object.entries(fields).map(([name, mark]) => [name, Number(mark)])),
    note: feedback,
  };
}
