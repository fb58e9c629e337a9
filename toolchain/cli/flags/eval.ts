import { InvalidArgumentError, Option, type Command } from "commander";
import { FLOOR_EXAMPLES, floorIn, isScorerFile, MODES, SCORERS, type Mode } from "../../eval/flags.js";
import { positive, repeated, withToolFlags } from "./shared.js";

const SCORER_CHOICES = `${SCORERS.join(", ")}, or a TypeScript file that exports score`;

export function withDataFlags(command: Command): Command {
  return command
    .optionsGroup("Data:")
    .option("--input <name=column>", "fill an input from a column of another name", repeated)
    .option("--param <name=value>", "set an input for every item", repeated)
    .option("--expected <column>", "the right answers (default: expected, or else answer)")
    .option("--id <column>", "what to call each item (default: id, or else its number)")
    .addOption(new Option("--decimal <mark>", "the data's decimal mark").choices(["point", "comma"]))
    .option("--reader <file>", "a module that turns rows into items (default: x.eval.ts beside x.yaml)")
    .option("--where <column=value>", "take only these rows", repeated)
    .option("--limit <n>", "take only the first items", positive);
}

export function withScoringFlags(command: Command): Command {
  return command
    .optionsGroup("Scoring:")
    .option("--scorer <kind>", `${SCORER_CHOICES} (default: exact)`, scorer)
    .option("--fields", "score each field of the result by its type, and lists in any order")
    .option("--field <path>", "score this field of the result, as in verdict.label")
    .option("--ignore-case", "exact, fields: ignore upper and lower case")
    .option("--tolerance <n>", "numeric, fields: how far off a number may be, as in 0.01 or 5% (default: 0)")
    .option("--rubric <file>", "judge: what a good result is")
    .option("--scale <n>", "judge: give marks from 1 to n, in place of pass or fail", positive)
    .option("--judge-model <model>", "judge: the model that judges (default: the workflow's own)")
    .option("--command <text>", "command: a result is right if this exits with 0 in the sandbox")
    .option(
      "--scorer-mount <path[:name]>",
      "command: a file or folder that the workflow cannot see",
      repeated,
    );
}

export function withEvalFlags(command: Command): Command {
  withScoringFlags(withDataFlags(command))
    .argument("[file]", "the workflow, its settings in x.eval.yaml, or a folder of those (default: .)")
    .argument("[data...]", "JSON Lines, JSON, CSV, TSV or Parquet files")
    .optionsGroup("Gates:")
    .option("--fail-under <score>", "exit with 1 if the score is below this, as in 0.9 or 90%", floor)
    .option("--baseline <report>", "exit with 1 on a drop from this JSON report that is more than noise")
    .option("--update-baseline", "write the baseline, in place of comparing with it")
    .optionsGroup("Running:")
    .option("--mode <modes>", `any of ${MODES.join(", ")}, or all (default: workflow)`, modes)
    .option("--model <models>", "compare these models, with commas between them", listed)
    .option("--temperature <t>", "use this temperature in every step")
    .option("--replies <file>", "answer from this file in place of a model")
    .option(
      "--concurrency <n>",
      "the most items under way (default: 8, or 1000 with --batch and no tools)",
      positive,
    )
    .option("--temporal <address>", "run the workflow's items on Temporal's workers")
    .option("--store <location>", "with --temporal: the store that the workers share")
    .option("--batch", "send the model calls of all items in batches, at half the price")
    .option("--no-wait", "pause while a batch is under way")
    .option("--budget-usd <n>", "pause once this command has spent this many dollars")
    .option("--budget-tokens <n>", "pause once it has used this many tokens")
    .option("--budget-calls <n>", "pause before it makes more model calls than this")
    .option("--retry-failed", "resume the items that failed, from the call that failed")
    .option("--repeat-tools", "run the tool calls that may act a second time")
    .option("--image <image>", "the Docker image of the sandbox");
  return withToolFlags(command, "read-only")
    .optionsGroup("Output:")
    .option("--out <folder>", "keep the runs and reports here (default: .spexc/evals/NAME)")
    .option("--markdown <file>", "write a summary for a pull request")
    .option("--junit <file>", "write JUnit XML")
    .option("--json", "print the report as JSON");
}

function scorer(text: string): string {
  if (SCORERS.some((kind) => kind === text) || isScorerFile(text)) return text;
  throw new InvalidArgumentError(`Allowed choices are ${SCORER_CHOICES}.`);
}

function floor(text: string): number {
  const share = floorIn(text);
  if (share === undefined) throw new InvalidArgumentError(`It must be ${FLOOR_EXAMPLES}.`);
  return share;
}

export function listed(text: string, earlier: readonly string[] = []): string[] {
  const names = text.split(",").map((name) => name.trim());
  if (names.includes("")) throw new InvalidArgumentError("A name is missing.");
  return [...new Set([...earlier, ...names])];
}

function modes(text: string, earlier: readonly Mode[] = []): Mode[] {
  return listed(text === "all" ? MODES.join() : text, earlier).map((name) => {
    const mode = MODES.find((each) => each === name.toLowerCase());
    if (!mode) throw new InvalidArgumentError(`The modes are ${MODES.join(", ")}.`);
    return mode;
  });
}
