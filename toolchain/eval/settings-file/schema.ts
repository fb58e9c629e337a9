import * as z from "zod/mini";
import { convert } from "../../../compiler/1-parse/json-schema.js";
import { flag, optional, required, text } from "../../../compiler/1-parse/schema.js";
import { SANDBOX_KINDS } from "../../../runtime/sandbox/sandbox.js";
import { DECIMAL_MARKS } from "../../../runtime/tables/numbers.js";
import { floorIn, FLOOR_EXAMPLES, isScorerFile, MODES, SCORERS } from "../flags.js";

const oneOf = (choices: readonly string[]): z.ZodMiniType<string> =>
  z.enum(choices, { error: `one of ${choices.join(", ")}` });
const some = <Item>(item: z.ZodMiniType<Item>, error: string): z.ZodMiniType<Item | Item[]> =>
  z.union([item, z.array(item, { error }).check(z.minLength(1, { error }))], { error });
const atLeast = (least: number): z.ZodMiniType<number> =>
  z.int({ error: "a whole number" }).check(z.gte(least, { error: `${least} or more` }));

const name = z.string({ error: "text" }).check(z.minLength(1, { error: "text" }));
const paths = some(name, "a path, or a list of paths");
const amount = z.number({ error: "a number" }).check(z.gte(0, { error: "0 or more" }));
const mapOf = (value: z.ZodMiniType, error: string): z.ZodMiniType<object> =>
  z.record(z.string(), value, { error });

const SCORER = `one of ${SCORERS.join(", ")}, or a TypeScript file`;
const scorer = z.union([z.enum(SCORERS), z.string().check(z.refine(isScorerFile, { error: SCORER }))], {
  error: SCORER,
});
const floor = z
  .union([z.number(), z.string()], { error: FLOOR_EXAMPLES })
  .check(z.refine((given) => floorIn(String(given)) !== undefined, { error: FLOOR_EXAMPLES }));

/** Each key but the first two is the flag of that name. */
export const SETTINGS = z.strictObject({
  program: optional(name, "The workflow's path. For x.eval.yaml it is x.yaml, if left out."),
  data: required(paths, "The files of the data set."),

  input: optional(mapOf(text, "a map from inputs to columns"), "By input: the column that fills it."),
  param: optional(mapOf(z.unknown(), "a map"), "By input: its value for every item."),
  expected: optional(text, "The column of the right answers."),
  id: optional(text, "The column of the items' names."),
  decimal: optional(oneOf(DECIMAL_MARKS), "The data's decimal mark."),
  reader: optional(name, "A TypeScript module that turns rows into items."),
  where: optional(
    mapOf(some(text, "text, or a list of texts"), "a map from columns to values"),
    "By column: the value, or the values, of the rows to take.",
  ),
  limit: optional(atLeast(1), "How many items to take."),

  scorer: optional(scorer, "How to score a result: a built-in scorer, or a module that exports `score`."),
  fields: optional(flag, "Scores each field of the result by its type, and lists in any order."),
  field: optional(text, "The part of the result that is scored, as in verdict.label."),
  ignore_case: optional(flag, "Ignores upper and lower case."),
  tolerance: optional(text, "How far off a number may be, as in 0.01 or 5%."),
  rubric: optional(name, "The file that tells the judge what a good result is."),
  scale: optional(atLeast(2), "The judge gives marks from 1 to this, in place of pass or fail."),
  judge_model: optional(name, "The model that judges."),
  command: optional(name, "A result is right if this exits with 0 in the sandbox."),
  scorer_mount: optional(paths, "Files or folders for the command, which the workflow cannot see."),

  fail_under: optional(floor, "The lowest score that passes, as in 0.9 or 90%."),
  baseline: optional(name, "An earlier report. A drop from it that is more than noise fails."),

  mode: optional(some(oneOf(MODES), `any of ${MODES.join(", ")}`), "The modes to compare."),
  model: optional(some(name, "a model, or a list of models"), "The models to compare."),
  temperature: optional(amount, "The temperature of every step."),
  replies: optional(name, "A file of replies, which takes the place of a model."),
  concurrency: optional(atLeast(1), "The most items under way."),
  batch: optional(flag, "Sends the model calls in batches, at half the price."),
  budget_usd: optional(amount, "Pauses once one command has spent this many dollars."),
  budget_tokens: optional(atLeast(0), "Pauses once it has used this many tokens."),
  budget_calls: optional(atLeast(0), "Pauses before it makes more model calls than this."),
  image: optional(name, "The Docker image of the sandbox."),
  sandbox: optional(oneOf(SANDBOX_KINDS), "Where tools run."),
  mount: optional(paths, "Files or folders that tools see, each as PATH or PATH:NAME."),
  allow_network: optional(flag, "Lets code in the sandbox reach the network."),
  allow_host: optional(some(name, "a host, or a list of hosts"), "Private hosts that fetching may reach."),
  out: optional(name, "The folder of the runs and reports."),
});

export function settingsJsonSchema(): object {
  return { ...convert(SETTINGS), title: "spexc evaluation" };
}
