import { existsSync } from "node:fs";
import { Interruption } from "../../../runtime/core/index.js";
import { printable } from "../../../runtime/hosts/display.js";
import { UsageError } from "../../../runtime/hosts/exit.js";
import { loadEnv } from "../../../runtime/hosts/setup/environment.js";
import { changesBetween, programsAt, type Estimator } from "../../cost/compare.js";
import { describeEstimate } from "../../cost/describe.js";
import { estimate } from "../../cost/estimate.js";
import { describeChanges } from "../../cost/markdown.js";
import { finishedRuns } from "../../cost/recorded.js";
import { checkAndCount, finishCheck, type CheckFlags } from "../check.js";
import { describeCost, printDiagnostics, printerBeside } from "../report.js";

interface CostFlags extends CheckFlags {
  readonly against?: string;
  readonly assume?: readonly string[];
  readonly runs?: string;
}

/** `spexc check --cost`. */
export default async function costCommand(paths: readonly string[], flags: CostFlags): Promise<number> {
  const { against, format } = flags;
  const given = new Map(flags.assume?.map(readAssumption));
  const runs = flags.runs === undefined ? undefined : await finishedRuns(flags.runs);
  if (runs?.length === 0) throw new UsageError(`there is no finished run of a real model in ${flags.runs}`);
  const names = new Set<string>();
  const estimateOf: Estimator = async ({ path, analysis }, inherited) => {
    try {
      const found = await estimate(analysis, { env: loadEnv(path, "RUN_ID"), given, runs, inherited });
      for (const name of found.unknowns.names) names.add(name);
      return found;
    } catch (error) {
      throw error instanceof Interruption ? new UsageError(error.message) : error;
    }
  };

  const before = against === undefined ? undefined : programsAt(against, paths);
  const checked = checkAndCount(before ? paths.filter((path) => existsSync(path)) : paths, flags);
  printDiagnostics(checked.diagnostics, format, before ? process.stderr : process.stdout);
  if (!checked.counts) return finishCheck(checked, flags);
  const lines: string[] = [];
  if (before) lines.push(describeChanges(against ?? "", await changesBetween(before, checked, estimateOf)));
  else
    for (const { program, name, cost } of checked.counts) {
      const described = describeEstimate(await estimateOf(program));
      lines.push(`${name}: ${describeCost(cost)}`, ...described.map((line) => `  ${line}`));
    }
  if (checked.chatbots.length > 0) lines.push(`${before ? "\n" : ""}Chatbots are not estimated.`);
  const stray = [...given.keys()].find((name) => !names.has(name));
  if (stray !== undefined)
    throw new UsageError(
      `--assume names ${stray}, which is no unknown here. \`spexc check --cost\` lists them`,
    );
  for (const line of lines) (before ? console.log : printerBeside(format))(printable(line));
  return finishCheck(checked, flags);
}

function readAssumption(written: string): [name: string, value: number] {
  const [, name, value] = /^(.+)=\s*(\d{1,12}(?:\.\d+)?)\s*$/.exec(written) ?? [];
  if (name === undefined)
    throw new UsageError(
      `--assume takes a name and a number, such as 'len(questions)=100', and got ${written}`,
    );
  return [name.trim(), Number(value)];
}
