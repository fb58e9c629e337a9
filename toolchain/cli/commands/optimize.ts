import { setMaxListeners } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { stopOnSignals } from "../../../runtime/hosts/cli/signals.js";
import { describeSpend, printable } from "../../../runtime/hosts/display.js";
import { EXIT, UsageError } from "../../../runtime/hosts/exit.js";
import { leaseRun } from "../../../runtime/journal/writer.js";
import { localStore } from "../../../runtime/storage/folder.js";
import { changedFiles, writeFiles } from "../../optimize/files.js";
import type { OptimizeFlags } from "../../optimize/flags.js";
import { optimize } from "../../optimize/index.js";
import { reportPage } from "../../optimize/report/page.js";
import { reportJson, reportOn, type Report } from "../../optimize/report/report.js";
import { headline, heldOutTable, remarks } from "../../optimize/report/summary.js";
import { Search } from "../../optimize/search.js";
import { prepareSearch } from "../../optimize/setting.js";
import { Stopped, type Watcher } from "../../optimize/trials.js";
import { write } from "../../system/files.js";
import { checkEntry } from "../programs.js";
import { ProgressBar } from "../progress-bar.js";
import { printTable } from "../table.js";
import { withPlans } from "./eval.js";

export default function optimizeCommand(
  file: string,
  paths: readonly string[],
  flags: OptimizeFlags,
): Promise<void> {
  // The settings file's own `out` says where the evaluation's runs are.
  const { out: _, ...shared } = flags;
  return withPlans(file, paths, shared, async ([plan, other]) => {
    if (!plan || other) throw new UsageError(`${file} has several evaluations, and this command takes one`);
    const program = checkEntry(plan.file);
    if (!program) return EXIT.failed;
    let bar = new ProgressBar();
    const stopper = new AbortController();
    setMaxListeners(0, stopper.signal);
    const notify = (line: string): void => bar.say(line);
    const { setting, project, splits } = await prepareSearch(plan, program, flags, notify, stopper.signal);
    const { runner, folder, secrets } = setting;
    const say = (line: string): void => console.error(printable(secrets.mask(line)));
    // In a log, the line for each candidate is progress enough.
    const watch: Watcher = (total) => {
      if (!process.stderr.isTTY || total === 1) return undefined;
      (bar = new ProgressBar()).start(total, () => runner.account.spend);
      return bar;
    };
    await leaseRun(localStore, folder);
    const { exitCode } = stopOnSignals(() => stopper.abort());

    const search = new Search(setting, project, flags, splits, { say, watch });
    const paid = (): string => `This command made ${describeSpend(runner.account.spend)}.`;
    let report: Report;
    try {
      report = reportOn(search, splits, await optimize(search, splits));
    } catch (error) {
      if (!(error instanceof Stopped)) throw error;
      const { message = error.message, isFault = true } = runner.halt ?? {};
      if (!stopper.signal.aborted) say(`${isFault ? "error" : "paused"}: ${message}`);
      say(`${paid()} The same command continues from here.`);
      return stopper.signal.aborted ? exitCode() : isFault ? EXIT.failed : EXIT.paused;
    }

    const hasChanges = report.verdict !== "unchanged";
    const written = keep(report, folder);
    if (flags.json) console.log(reportJson(report));
    else print(report);
    say(`\n${paid()}\nWrote ${written.join(", ")}`);
    if (hasChanges && flags.write) {
      const files = changedFiles(project, search.best);
      writeFiles(project, files);
      say(`Changed ${files.map(({ path }) => path).join(", ")}`);
    } else if (hasChanges) say("The same command with --write applies the changes, and makes no call.");
    return EXIT.done;
  });
}

/** Returns the paths that it wrote. */
function keep(report: Report, folder: string): string[] {
  const files = new Map([
    ["report.json", `${reportJson(report)}\n`],
    ["report.html", reportPage(report)],
  ]);
  if (report.verdict === "unchanged") rmSync(join(folder, "changes.diff"), { force: true });
  else files.set("changes.diff", report.diff);
  for (const [name, text] of files) write(join(folder, name), text);
  return [...files.keys()].map((name) => join(folder, name));
}

function print(report: Report): void {
  if (report.verdict !== "unchanged") console.log(printable(report.diff));
  console.log(`${printable(headline(report))}\n`);
  if (report.heldOut) printTable(heldOutTable(report.heldOut), 1);
  console.log(printable(`${report.heldOut ? "\n" : ""}${remarks(report).join("\n")}`));
}
