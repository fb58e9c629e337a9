import { setMaxListeners } from "node:events";
import { runMain } from "../../../runtime/hosts/cli/process.js";
import { stopOnSignals } from "../../../runtime/hosts/cli/signals.js";
import { describeSpend, printable } from "../../../runtime/hosts/display.js";
import { EXIT } from "../../../runtime/hosts/exit.js";
import { leaseRun } from "../../../runtime/journal/writer.js";
import { localStore } from "../../../runtime/storage/folder.js";
import { evaluate } from "../../eval/evaluation.js";
import type { EvalFlags } from "../../eval/flags.js";
import { troubleLines, writeReport } from "../../eval/report/index.js";
import { reportJson, reportOn, totalOf, type Report } from "../../eval/report/report.js";
import { FIRST_FIGURE, headline, remarks, summaryTable } from "../../eval/report/summary.js";
import { prepareSetting, type Setting } from "../../eval/setting.js";
import type { RunElsewhere } from "../../eval/temporal.js";
import { checkEntry } from "../programs.js";
import { ProgressBar } from "../progress-bar.js";
import { printTable } from "../table.js";

export default function evalCommand(file: string, paths: readonly string[], flags: EvalFlags): Promise<void> {
  return runMain(() => runEval(file, paths, flags));
}

export async function runEval(
  file: string,
  paths: readonly string[],
  flags: EvalFlags,
  onTemporal?: RunElsewhere,
): Promise<number> {
  const program = checkEntry(file);
  if (!program) return EXIT.failed;
  const bar = new ProgressBar();
  const stopper = new AbortController();
  setMaxListeners(0, stopper.signal);
  const setting = await prepareSetting(file, program, paths, flags, (line) => bar.say(line), stopper.signal);
  const { runner, arms, data, folder } = setting;
  runner.onTemporal = onTemporal;
  await leaseRun(localStore, folder);
  const { exitCode } = stopOnSignals(() => stopper.abort());

  bar.start(data.items.length * arms.length, () => runner.account.spend);
  const trials = await evaluate(setting, (trial) => bar.add(trial)).finally(() => bar.close());
  const report = reportOn(setting, paths, trials);
  const written = writeReport(report, setting);
  if (flags.json) console.log(reportJson(report));
  else printReport(report);
  console.error(printable(setting.secrets.mask(closingLines(report, setting, written).join("\n"))));

  if (report.isComplete) return hasFailures(report) ? EXIT.failed : EXIT.done;
  if (stopper.signal.aborted) return exitCode();
  return runner.halt?.isFault ? EXIT.failed : EXIT.paused;
}

function printReport(report: Report): void {
  console.log(`${printable(headline(report))}\n`);
  printTable(summaryTable(report), FIRST_FIGURE);
  const lines = remarks(report);
  if (lines.length > 0) console.log(printable(`\n${lines.join("\n")}`));
}

function closingLines(
  report: Report,
  { runner: { account, halt } }: Setting,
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
    `Wrote ${written.join(", ")}`,
  ].filter((line) => typeof line === "string");
}

function hasFailures({ arms }: Report): boolean {
  return arms.some(({ failed }) => failed > 0);
}
