import { setMaxListeners } from "node:events";
import { hasErrors, reportInto, tidy, type Diagnostic } from "../../../compiler/diagnostics/diagnostic.js";
import { runMain } from "../../../runtime/hosts/cli/process.js";
import { stopOnSignals } from "../../../runtime/hosts/cli/signals.js";
import { describeSpend, printable } from "../../../runtime/hosts/display.js";
import { EXIT } from "../../../runtime/hosts/exit.js";
import { leaseRun } from "../../../runtime/journal/writer.js";
import { localStore } from "../../../runtime/storage/folder.js";
import { evaluate } from "../../eval/evaluation.js";
import type { EvalFlags, Plan } from "../../eval/flags.js";
import { gatesOf } from "../../eval/gates/index.js";
import { gateLines } from "../../eval/report/gates.js";
import { troubleLines, writeReport } from "../../eval/report/index.js";
import { junitSuites } from "../../eval/report/junit.js";
import { reportMarkdown } from "../../eval/report/markdown.js";
import {
  hasFailures,
  hasPassed,
  reportJson,
  reportOn,
  totalOf,
  type Report,
} from "../../eval/report/report.js";
import { fieldTable, FIRST_FIGURE, headline, remarks, summaryTable } from "../../eval/report/summary.js";
import { prepareSetting, type Setting } from "../../eval/setting.js";
import { plansFor } from "../../eval/settings-file/index.js";
import type { RunElsewhere } from "../../eval/temporal.js";
import { write } from "../../system/files.js";
import { junitDocument } from "../../system/junit.js";
import { checkEntry } from "../programs.js";
import { ProgressBar } from "../progress-bar.js";
import { printDiagnostics } from "../report.js";
import { tableLines } from "../table.js";

export default function evalCommand(
  target: string | undefined,
  paths: readonly string[],
  flags: EvalFlags,
): Promise<void> {
  return withPlans(target, paths, flags, (plans) => runEvaluations(plans, flags));
}

export function withPlans(
  target: string | undefined,
  paths: readonly string[],
  flags: EvalFlags,
  run: (plans: readonly Plan[]) => Promise<number>,
): Promise<void> {
  return runMain(async () => {
    const diagnostics: Diagnostic[] = [];
    const plans = plansFor(target, paths, flags, reportInto(diagnostics));
    printDiagnostics(tidy(diagnostics), "pretty", process.stderr);
    return hasErrors(diagnostics) ? EXIT.usage : await run(plans);
  });
}

/** All are checked before the first call. */
export async function runEvaluations(
  plans: readonly Plan[],
  { markdown, junit }: EvalFlags,
  onTemporal?: RunElsewhere,
): Promise<number> {
  const stopper = new AbortController();
  setMaxListeners(0, stopper.signal);
  const prepared: { setting: Setting; paths: Plan["paths"]; bar: ProgressBar }[] = [];
  for (const { file, paths, flags } of plans) {
    const program = checkEntry(file);
    if (!program) return EXIT.failed;
    const bar = new ProgressBar();
    const setting = await prepareSetting(
      file,
      program,
      paths,
      flags,
      (line) => bar.say(line),
      stopper.signal,
    );
    setting.runner.onTemporal = onTemporal;
    prepared.push({ setting, paths, bar });
  }
  for (const folder of new Set(prepared.map(({ setting }) => setting.folder)))
    await leaseRun(localStore, folder);
  const { exitCode } = stopOnSignals(() => stopper.abort());

  const reports: Report[] = [];
  for (const { setting, paths, bar } of prepared) reports.push(await runEvaluation(setting, paths, bar));
  if (markdown !== undefined) write(markdown, reports.map(reportMarkdown).join("\n"));
  if (junit !== undefined) write(junit, junitDocument(reports.flatMap(junitSuites)));

  if (reports.every(hasPassed)) return EXIT.done;
  if (stopper.signal.aborted && reports.some(({ isComplete }) => !isComplete)) return exitCode();
  const hasFailed = reports.some((report) => report.isComplete && !hasPassed(report));
  return hasFailed || prepared.some(({ setting }) => setting.runner.halt?.isFault)
    ? EXIT.failed
    : EXIT.paused;
}

async function runEvaluation(setting: Setting, paths: readonly string[], bar: ProgressBar): Promise<Report> {
  const { runner, arms, data, flags } = setting;
  bar.start(data.items.length * arms.length, () => runner.account.spend);
  const trials = await evaluate(setting, (trial) => bar.add(trial)).finally(() => bar.close());
  const scored = reportOn(setting, paths, trials);
  const report = { ...scored, gates: await gatesOf(setting, scored) };
  const written = writeReport(report, setting);
  if (flags.updateBaseline && flags.baseline !== undefined && hasPassed(report)) {
    write(flags.baseline, `${reportJson(report)}\n`);
    written.push(flags.baseline);
  }
  if (flags.json) console.log(reportJson(report));
  else printReport(report);
  console.error(printable(setting.secrets.mask(closingLines(report, setting, written).join("\n"))));
  return report;
}

function printReport(report: Report): void {
  const sections = [
    [headline(report)],
    tableLines(summaryTable(report), FIRST_FIGURE),
    tableLines(fieldTable(report), 1),
    remarks(report),
    gateLines(report),
  ].filter((lines) => lines.length > 0);
  console.log(printable(sections.map((lines) => lines.join("\n")).join("\n\n")));
}

function closingLines(
  report: Report,
  { runner: { account, halt }, flags }: Setting,
  written: readonly string[],
): string[] {
  const { calls } = totalOf(report.arms.flatMap(({ usage, judgeUsage }) => [usage, judgeUsage]));
  const earlier = calls - account.spend.calls;
  return [
    "",
    ...troubleLines(report),
    halt && `${halt.isFault ? "error" : "paused"}: ${halt.message}`,
    `This command made ${describeSpend(account.spend)}.${earlier > 0 ? ` It reused ${earlier} that earlier ones had made.` : ""}`,
    hasFailures(report) && "--retry-failed resumes the runs that failed.",
    !report.isComplete && "The same command continues from here.",
    flags.updateBaseline &&
      !hasPassed(report) &&
      "The baseline is not updated, since the evaluation did not pass.",
    `Wrote ${written.join(", ")}`,
  ].filter((line) => typeof line === "string");
}
