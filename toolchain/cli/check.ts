import { relative } from "node:path";
import { excessOver, worstCaseCalls, type Cost } from "../../compiler/4-analyze/cost/index.js";
import { valueOf } from "../../compiler/4-analyze/cost/polynomial.js";
import { hasErrors, reportInto, tally } from "../../compiler/diagnostics/diagnostic.js";
import { check, type CheckedProgram, type CheckResult } from "../../compiler/project.js";
import { counted } from "../../runtime/hosts/display.js";
import { disk, inputsAt, neighboursOf } from "../system/files.js";
import { describeLabels, startOf, type StartFlags } from "./labels.js";
import { exitCodeFor, printDiagnostics, printerBeside, type ReportOptions } from "./report.js";

export interface CheckFlags extends ReportOptions, StartFlags {
  readonly flows?: boolean;
  readonly cost?: boolean;
  readonly maxCalls?: bigint;
}

interface Counted extends CheckResult {
  /** Absent if they were not asked for, or if a program has errors. */
  readonly counts?: readonly { program: CheckedProgram; name: string; cost: Cost }[];
}

export function checkCommand(paths: readonly string[], flags: CheckFlags): number {
  const checked = checkAndCount(paths, flags);
  printDiagnostics(checked.diagnostics, flags.format, process.stdout);
  return finishCheck(checked, flags);
}

export function checkAndCount(paths: readonly string[], flags: CheckFlags): Counted {
  const checked = check(inputsAt(paths), disk, { neighbours: neighboursOf(paths), start: startOf(flags) });
  if ((!flags.cost && flags.maxCalls === undefined) || hasErrors(checked.diagnostics)) return checked;
  const diagnostics = [...checked.diagnostics];
  const report = reportInto(diagnostics);
  const counts = checked.programs.map((program) => {
    const cost = worstCaseCalls(program.analysis);
    const { span } = program.analysis.program.entry;
    const excess = flags.maxCalls !== undefined && excessOver(flags.maxCalls, cost, span);
    if (excess) report("calls-over-limit", excess.span, excess.message, { help: howToLower(cost) });
    return { program, name: relative("", span.file.path), cost };
  });
  return { ...checked, diagnostics, counts };
}

/** Prints the labels if they were asked for, and the summary, and returns the exit code. */
export function finishCheck(checked: CheckResult, flags: CheckFlags): number {
  const { programs, chatbots, diagnostics } = checked;
  if (flags.flows && !hasErrors(diagnostics))
    for (const line of describeLabels(checked, startOf(flags))) printerBeside(flags.format)(line);
  const count = programs.length + chatbots.length;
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
