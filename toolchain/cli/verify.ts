import { readFileSync } from "node:fs";
import { relative } from "node:path";
import { SourceFile } from "../../compiler/1-parse/source.js";
import type { Claims, Theorem } from "../../compiler/6-emit/lean/index.js";
import { showStart, UNTRUSTED_CLAIM } from "../../compiler/6-emit/lean/marks.js";
import { hasErrors, reportInto, tally, tidy, type Report } from "../../compiler/diagnostics/diagnostic.js";
import type { CheckedProgram, CheckResult } from "../../compiler/project.js";
import type { Start } from "../../runtime/core/index.js";
import { counted } from "../../runtime/hosts/display.js";
import { UsageError } from "../../runtime/hosts/exit.js";
import { readWholeRun } from "../../runtime/journal/index.js";
import { localStore } from "../../runtime/storage/folder.js";
import { inputsAt, isFolder } from "../system/files.js";
import { InstalledLean } from "../system/lean/installed.js";
import { proveChatbots } from "../verify/chatbots.js";
import { type Lean } from "../verify/lean.js";
import { checkObligations, subjectsOf, type Verdict } from "../verify/obligations.js";
import { checkProofs, offerPrograms } from "../verify/proofs.js";
import { checkRuns, type RecordedRun } from "../verify/run.js";
import { startOf, type StartFlags } from "./labels.js";
import { checkPaths } from "./programs.js";
import { describeCost, exitCodeFor, printDiagnostics, printerBeside, type ReportOptions } from "./report.js";

type NamedRun = RecordedRun & { readonly runDir: string };

interface VerifyFlags extends ReportOptions, Claims, StartFlags {
  readonly run?: string;
}

export async function verifyCommand(paths: readonly string[], flags: VerifyFlags): Promise<number> {
  const proofs = inputsAt(paths.filter(isProofs)).map(
    ({ path }) => new SourceFile(path, readFileSync(path, "utf8")),
  );
  const checked = checkPaths(
    paths.filter((path) => !isProofs(path)),
    startOf(flags),
  );
  const { programs, chatbots } = checked;
  const count = programs.length + chatbots.length;
  const diagnostics = [...checked.diagnostics];
  if (count === 0 && diagnostics.length === 0)
    throw new UsageError(`there is no program in ${paths.join(", ")}`);

  // Ignoring a claim would look like proving it.
  if (chatbots[0] && (flags.maxCalls !== undefined || flags.tools !== undefined))
    throw new UsageError(
      `--max-calls and --tools are claims about workflows, and ${relative("", chatbots[0].path)} is a chatbot`,
    );

  const isSound = !hasErrors(diagnostics);
  const report = reportInto(diagnostics);
  const run = isSound && flags.run !== undefined ? await runAt(flags.run, programs) : undefined;
  const verify = (lean: Lean): Promise<string[]> =>
    run ? verifyRun(lean, run, report) : verifyPrograms(lean, checked, proofs, flags, report);
  const onBuild = (): void => console.error("Building the Lean library. This is done once.");
  const lines = isSound ? await InstalledLean.use(verify, onBuild) : [];

  const found = tidy(diagnostics);
  printDiagnostics(found, flags.format, process.stdout);
  if (flags.format === "pretty" && found.length > 0 && lines.length > 0) lines.unshift("");
  for (const line of lines) printerBeside(flags.format)(line);
  console.error(
    `${isSound ? `Verified ${counted(count, "program")}` : "Nothing was verified"}: ${tally(found)}.`,
  );
  return exitCodeFor(found, flags);
}

async function verifyRun(lean: Lean, run: NamedRun, report: Report): Promise<string[]> {
  const [isAccepted] = await checkRuns(lean, [run], report);
  const extent = run.history.end?.status === "done" ? "an execution" : "the start of an execution";
  const claim = `the run is ${isAccepted ? "" : "not "}${extent} of ${relative("", run.program.path)}`;
  return [relative("", run.runDir) || ".", row(isAccepted ? "accepted" : "rejected", claim, 10)];
}

/** Returns a line for each obligation, under the file that it is about. */
async function verifyPrograms(
  lean: Lean,
  { programs, chatbots }: CheckResult,
  proofs: readonly SourceFile[],
  flags: VerifyFlags,
  report: Report,
): Promise<string[]> {
  const verdicts =
    programs.length > 0
      ? await checkObligations(lean, subjectsOf(programs, flags, chatbots), flags, report)
      : [];
  const lines = verdicts.flatMap((verdict) => [
    relative("", verdict.program.path),
    ...rowsOf(verdict, flags),
  ]);
  for (const { path, start, endsOrWaits, guardsUntrusted } of await proveChatbots(lean, chatbots, report))
    lines.push(
      relative("", path),
      proofRow(endsOrWaits, "each turn of a flow ends or waits"),
      `${untrustedRow(guardsUntrusted, start)} (the steps inside a called workflow are not covered)`,
    );
  if (proofs.length > 0) await offerPrograms(lean, programs, chatbots);
  for (const file of proofs) {
    const theorems = await checkProofs(lean, file, report);
    lines.push(relative("", file.path), ...theorems.map(({ name, isProved }) => proofRow(isProved, name)));
  }
  return lines;
}

function rowsOf(
  { program, emitted: { cost, tools, theorems, guardedReads, hasSink }, unproved, empty }: Verdict,
  { maxCalls }: Claims,
): string[] {
  const proved = (theorem: Theorem, claim: string): string => proofRow(!unproved.includes(theorem), claim);
  const unlessEmpty = (theorem: Theorem, claim: string, why: string): string =>
    empty.includes(theorem) && !unproved.includes(theorem)
      ? row("nothing to prove", why)
      : proved(theorem, claim);
  const apart =
    guardedReads === 0
      ? ""
      : `, apart from ${counted(guardedReads, "read")} that Lean leaves to \`spexc check\``;
  const bound = describeCost(maxCalls === undefined ? cost : { calls: new Map([["", maxCalls]]) });
  return [
    unlessEmpty(
      "keepsDependencies",
      "overlapping keeps each dependency of the written program",
      "the compiler overlaps no steps",
    ),
    unlessEmpty("rulingsHold", "no run takes a path that the compiler rules out", "no path is left out"),
    unlessEmpty("readsOnlySet", `no run reads an unset variable${apart}`, `no variable is read${apart}`),
    theorems.includes("endsWithin")
      ? proved("endsWithin", `every run ends, after ${bound}`)
      : row("no claim", `every run ends, but its model calls are ${bound}`),
    unlessEmpty(
      "raceFree",
      "concurrent work shares no variable that it sets (it may share files)",
      "no work is concurrent",
    ),
    tools
      ? proved(
          "callsOnly",
          tools.length === 0 ? "no tool is called" : `only these tools are called: ${tools.join(", ")}`,
        )
      : row("no claim", "any tool may be called, since a step has no `enabled_tools`"),
    unlessEmpty(
      "meetsRequires",
      "what a step, module or tool `requires` holds",
      "no step, module or tool has a `requires`",
    ),
    untrustedRow(unproved.includes("guardsUntrusted") ? false : hasSink || undefined, program.analysis.start),
  ];
}

function untrustedRow(isProved: boolean | undefined, start: Start): string {
  const runs = `in a run ${showStart(start)}`;
  return isProved === undefined
    ? row(
        "nothing to prove",
        `the compiler finds no untrusted text, or no call that could need a guard, ${runs}`,
      )
    : proofRow(isProved, `${UNTRUSTED_CLAIM}, ${runs}`);
}

function proofRow(isProved: boolean | undefined, claim: string): string {
  return row(isProved ? "proved" : "not proved", claim);
}

function row(status: string, claim: string, width: number = "nothing to prove".length): string {
  return `  ${status.padEnd(width)}  ${claim}`;
}

function isProofs(path: string): boolean {
  return path.endsWith(".lean") && !isFolder(path);
}

async function runAt(runDir: string, programs: readonly CheckedProgram[]): Promise<NamedRun> {
  const history = await readWholeRun(localStore, runDir);
  const { workflow } = history.setup;
  const [program, ...others] = programs.filter(({ analysis }) => analysis.program.entry.name === workflow);
  if (program && others.length === 0) return { program, history, runDir };
  throw new UsageError(
    `${runDir} is a run of \`${workflow}\`, and ${program ? "several of the programs have" : "none of the programs has"} that name`,
  );
}
