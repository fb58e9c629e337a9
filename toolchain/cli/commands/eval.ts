import { setMaxListeners } from "node:events";
import { hasErrors, reportInto, tidy, type Diagnostic } from "../../../compiler/diagnostics/diagnostic.js";
import { runMain } from "../../../runtime/hosts/cli/process.js";
import { stopOnSignals } from "../../../runtime/hosts/cli/signals.js";
import { describeSpend, printable } from "../../../runtime/hosts/display.js";
import { EXIT } from "../../../runtime/hosts/exit.js";
import { leaseRun } from "../../../runtime/journal/writer.js";
import { localStore } from "../../../runtime/storage/folder.js";
import { withoutExamples } from "../../eval/data/overlap.js";
import { evaluate } from "../../eval/evaluation.js";
import type { EvalFlags, Plan } from "../../eval/flags.js";
import { gatesOf } from "../../eval/gates/index.js";
import { beginCiFiles, writeCiFiles } from "../../eval/report/for-ci.js";
import { gateLines } from "../../eval/report/gates.js";
import { troubleLines, writeReport } from "../../eval/report/index.js";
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
  process.on("exit", failEarlyExit);
  return runMain(async () => {
    beginCiFiles(flags);
    const diagnostics: Diagnostic[] = [];
    const plans = plansFor(target, paths, flags, reportInto(diagnostics));
    printDiagnostics(tidy(diagnostics), "pretty", process.stderr);
    return hasErrors(diagnostics) ? EXIT.usage : await run(plans);
  }).finally(() => process.off("exit", failEarlyExit));
}

/** A scorer runs in this process. If it exits, or waits for what never comes, Node's own exit code is 0. */
function failEarlyExit(code: number): void {
  if (code !== EXIT.done) return;
  console.error("error: a scorer or a reader ended the process, or returned a promise that never settles");
  process.exitCode = EXIT.failed;
}

/** All are checked before the first call. */
export async function runEvaluations(
  plans: readonly Plan[],
  shared: EvalFlags,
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
    prepared.push({ setting: { ...setting, data: withoutExamples(setting) }, paths, bar });
  }
  for (const folder of new Set(prepared.map(({ setting }) => setting.folder)))
    await leaseRun(localStore, folder);
  const { exitCode } = stopOnSignals(() => stopper.abort());

  const reports: Report[] = [];
  for (const { setting, paths, bar } of prepared) reports.push(await runEvaluation(setting, paths, bar));
  writeCiFiles(shared, reports, (text) =>
    prepared.reduce((masked, { setting }) => setting.secrets.mask(masked), text),
  );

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
  else console.log(printable(setting.secrets.mask(reportText(report))));
  console.error(printable(setting.secrets.mask(closingLines(report, setting, written).join("\n"))));
  return report;
}

function reportText(report: Report): string {
  const sections = [
    [headline(report)],
    tableLines(summaryTable(report), FIRST_FIGURE),
    tableLines(fieldTable(report), 1),
    remarks(report),
    gateLines(report),
  ].filter((lines) => lines.length > 0);
  return sections.map((lines) => lines.join("\n")).join("\n\n");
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
