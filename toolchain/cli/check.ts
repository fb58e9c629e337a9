import { relative } from "node:path";
import { excessOver, worstCaseCalls, type Cost } from "../../compiler/4-analyze/cost/index.js";
import { valueOf } from "../../compiler/4-analyze/cost/polynomial.js";
import { hasErrors, reportInto, tally } from "../../compiler/diagnostics/diagnostic.js";
import { check } from "../../compiler/project.js";
import { counted } from "../../runtime/hosts/display.js";
import { disk, inputsAt, neighboursOf } from "../system/files.js";
import { describeCost, exitCodeFor, printDiagnostics, printerBeside, type ReportOptions } from "./report.js";

interface CheckFlags extends ReportOptions {
  readonly cost?: boolean;
  readonly maxCalls?: bigint;
}

export function checkCommand(paths: readonly string[], flags: CheckFlags): number {
  const checked = check(inputsAt(paths), disk, { neighbours: neighboursOf(paths) });
  const diagnostics = [...checked.diagnostics];
  const isCounting = (flags.cost || flags.maxCalls !== undefined) && !hasErrors(diagnostics);
  const costs = (isCounting ? checked.programs : []).map(({ analysis: { program } }) => ({
    entry: program.entry.span,
    cost: worstCaseCalls(program),
  }));
  const report = reportInto(diagnostics);
  for (const { entry, cost } of costs) {
    const excess = flags.maxCalls !== undefined && excessOver(flags.maxCalls, cost, entry);
    if (excess) report("calls-over-limit", excess.span, excess.message, { help: howToLower(cost) });
  }

  printDiagnostics(diagnostics, flags.format, process.stdout);
  const print = printerBeside(flags.format);
  if (flags.cost)
    for (const { entry, cost } of costs) print(`${relative("", entry.file.path)}: ${describeCost(cost)}`);
  const count = checked.programs.length + checked.chatbots.length;
  const found = count > 0 || diagnostics.length > 0;
  console.error(
    found
      ? `Checked ${counted(Math.max(1, count), "program")}: ${tally(diagnostics)}.`
      : "No program here: a workflow has `name`, `goal` and `workflow`, and a chatbot has agents.",
  );
  return exitCodeFor(diagnostics, flags);
}

function howToLower(cost: Cost): string {
  if (!("calls" in cost)) return "Write a number as the bound, such as `limit: 20`.";
  return valueOf(cost.calls) === undefined
    ? "An input can be of any size. Write a number as the loop's `limit` or `max_iterations`."
    : "A step with tools may make `max_tool_calls_per_step` calls, and one with `enabled_tools: []` makes one.";
}
