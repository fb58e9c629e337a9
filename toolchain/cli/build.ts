import { join } from "node:path";
import type { OutputFile } from "../../compiler/6-emit/index.js";
import { isGenerated } from "../../compiler/6-emit/notice.js";
import { reportInto, tally, type Report } from "../../compiler/diagnostics/diagnostic.js";
import { counted } from "../../runtime/hosts/display.js";
import { EXIT, UsageError } from "../../runtime/hosts/exit.js";
import { disk, write } from "../system/files.js";
import { isUpToDate, withReceipts } from "../system/receipt.js";
import { checkPaths } from "./programs.js";
import { exitCodeFor, printDiagnostics, type ReportOptions } from "./report.js";

interface BuildFlags extends ReportOptions {
  readonly outDir: string;
  readonly check?: boolean;
  readonly watch?: boolean;
}

export async function buildCommand(paths: readonly string[], flags: BuildFlags): Promise<number> {
  const { code, touched } = await build(paths, flags);
  if (!flags.watch) return code;
  const { watch } = await import("./watch.js");
  return await watch(paths, touched, async () => (await build(paths, flags)).touched);
}

async function build(
  paths: readonly string[],
  flags: BuildFlags,
): Promise<{ code: number; touched: readonly string[] }> {
  const checked = checkPaths(paths);
  const { programs, chatbots, touched } = checked;
  const all = [...programs, ...chatbots];
  const diagnostics = [...checked.diagnostics];
  if (all.length === 0 && diagnostics.length === 0)
    throw new UsageError(`there is no program in ${paths.join(", ")}`);

  const isSound = (): boolean => exitCodeFor(diagnostics, flags) === EXIT.done;
  let changed: OutputFile[] = [];
  // A chatbot's documents are read only as it is built, so a receipt does not cover them.
  if (isSound() && (flags.check || chatbots.length > 0 || !isUpToDate(programs, flags.outDir))) {
    const { emit } = await import("../../compiler/6-emit/index.js");
    const emitted = await emit(all, { bundles: flags.check ? "none" : "standalone" });
    diagnostics.push(...emitted.diagnostics);
    changed = withReceipts(programs, emitted.files).filter((file) =>
      hasChanged(file, flags, reportInto(diagnostics)),
    );
  }
  if (isSound()) for (const file of changed) write(join(flags.outDir, file.path), file.text);

  printDiagnostics(diagnostics, flags.format, process.stdout);
  const done = flags.check
    ? `The output in ${flags.outDir} is fresh`
    : `Built ${counted(all.length, "program")} in ${flags.outDir}`;
  const failed = flags.check ? `The output in ${flags.outDir} is not fresh` : "Nothing was written";
  console.error(`${isSound() ? done : failed}: ${tally(diagnostics)}.`);
  return { code: exitCodeFor(diagnostics, flags), touched };
}

function hasChanged({ path, text, source, kind }: OutputFile, flags: BuildFlags, report: Report): boolean {
  const target = join(flags.outDir, path);
  const existing = disk.read(target)?.replaceAll("\r\n", "\n");
  if (existing === text) return false;
  if (flags.check) {
    const help =
      kind === "source-map"
        ? "Run `spexc build`. The map holds the source, so a changed comment counts too."
        : "Run `spexc build`, and commit what it writes.";
    report(
      "output-stale",
      source,
      `\`${target}\` is ${existing === undefined ? "missing" : "not what this file compiles to"}.`,
      { help },
    );
  } else if (existing && !isGenerated(existing)) {
    report("output-conflict", source, `\`${target}\` exists, and spexc did not write it.`, {
      help: "Move it, or choose another `--out-dir`.",
    });
  }
  return true;
}
