import { InvalidArgumentError, type Command } from "commander";
import { PARTS, type Part } from "../../optimize/flags.js";
import { listed, withDataFlags, withScoringFlags } from "./eval.js";
import { positive, upTo, withToolFlags } from "./shared.js";

export function withOptimizeFlags(command: Command): Command {
  command
    .argument("<file>", "the workflow")
    .argument("[data...]", "JSON Lines, JSON, CSV, TSV or Parquet files (default: as in x.eval.yaml)")
    .optionsGroup("Search:")
    .option("--search <parts>", `what may change: any of ${PARTS.join(", ")} (default: all)`, parts)
    .option("--max-examples <n>", "the most examples that a step gains (default: 24)", positive)
    .option(
      "--reflection-model <model>",
      "the model that rewrites instructions (default: the workflow's own)",
    )
    .option("--model <models>", "cheaper models to try in each step, with commas between them", listed)
    .option("--validation <file>", "choose among candidates on these rows (default: a part of the data)")
    .option("--test <file>", "report on these rows (default: a part of the data)")
    .option(
      "--seed <n>",
      "another number gives another split and other candidates (default: 0)",
      upTo(Infinity),
    );
  withScoringFlags(withDataFlags(command))
    .optionsGroup("Running:")
    .option("--budget-usd <n>", "the most dollars for the search and its test")
    .option("--budget-tokens <n>", "the most tokens")
    .option("--budget-calls <n>", "the most model calls")
    .option("--temperature <t>", "use this temperature in every step")
    .option("--replies <file>", "answer from this file in place of a model")
    .option("--concurrency <n>", "the most items under way (default: 8)", positive)
    .option("--image <image>", "the Docker image of the sandbox");
  return withToolFlags(command, "read-only")
    .optionsGroup("Output:")
    .option("--write", "apply the changes to the workflow's files")
    .option("--out <folder>", "keep the runs and the report here (default: .spexc/optimize/NAME)")
    .option("--json", "print the report as JSON");
}

function parts(text: string, earlier: readonly Part[] = []): Part[] {
  return listed(text, earlier).map((name) => {
    const part = PARTS.find((each) => each.replace(/s$/, "") === name.replace(/s$/, ""));
    if (!part) throw new InvalidArgumentError(`The parts are ${PARTS.join(", ")}.`);
    return part;
  });
}
