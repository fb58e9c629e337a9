import { InvalidArgumentError, Option, type Command } from "commander";
import { MODES, SCORERS, type Mode } from "../../eval/flags.js";
import { positive, repeated, withToolFlags } from "./shared.js";

export function withEvalFlags(command: Command): Command {
  command
    .argument("<file>", "the workflow")
    .argument("<data...>", "JSON Lines, JSON, CSV, TSV or Parquet files")
    .optionsGroup("Data:")
    .option("--input <name=column>", "fill an input from a column of another name", repeated)
    .option("--param <name=value>", "set an input for every item", repeated)
    .option("--expected <column>", "the right answers (default: expected, or else answer)")
    .option("--id <column>", "what to call each item (default: id, or else its number)")
    .addOption(new Option("--decimal <mark>", "the data's decimal mark").choices(["point", "comma"]))
    .option("--reader <file>", "a module that turns rows into items (default: x.eval.ts beside x.yaml)")
    .option("--where <column=value>", "take only these rows", repeated)
    .option("--limit <n>", "take only the first items", positive)
    .optionsGroup("Scoring:")
    .addOption(new Option("--scorer <kind>", "how to score a result (default: exact)").choices(SCORERS))
    .option("--field <path>", "score this field of the result, as in verdict.label")
    .option("--ignore-case", "exact: ignore upper and lower case")
    .option("--tolerance <n>", "numeric: how far off a result may be, as in 0.01 or 5% (default: 0)")
    .option("--rubric <file>", "judge: what a good result is")
    .option("--scale <n>", "judge: give marks from 1 to n, in place of pass or fail", positive)
    .option("--judge-model <model>", "judge: the model that judges (default: the workflow's own)")
    .option("--command <text>", "command: a result is right if this exits with 0 in the sandbox")
    .option(
      "--scorer-mount <path[:name]>",
      "command: a file or folder that the workflow cannot see",
      repeated,
    )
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
    .option("--json", "print the report as JSON");
}

function listed(text: string, earlier: readonly string[] = []): string[] {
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
