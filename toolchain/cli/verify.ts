import { readFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { SourceFile } from "../../compiler/1-parse/source.js";
import type { Claims, Theorem } from "../../compiler/6-emit/lean/index.js";
import { hasErrors, reportInto, tally, tidy, type Report } from "../../compiler/diagnostics/diagnostic.js";
import type { CheckedChatbot, CheckedProgram, CheckResult } from "../../compiler/project.js";
import { counted } from "../../runtime/hosts/display.js";
import { EXIT, UsageError } from "../../runtime/hosts/exit.js";
import { JournalError, readRun } from "../../runtime/journal/index.js";
import { localStore } from "../../runtime/storage/folder.js";
import { inputsAt, isFolder } from "../system/files.js";
import { InstalledLean } from "../system/lean/installed.js";
import { checkTurns } from "../verify/chatbots.js";
import { LeanError, type Lean } from "../verify/lean.js";
import { checkObligations, type Verdict } from "../verify/obligations.js";
import { checkProofs, offerPrograms } from "../verify/proofs.js";
import { checkRuns, type RecordedRun } from "../verify/run.js";
import { checkPaths } from "./programs.js";
import { describeCost, exitCodeFor, printDiagnostics, printerBeside, type ReportOptions } from "./report.js";

interface VerifyFlags extends ReportOptions, Claims {
  readonly run?: string;
}

export async function verifyCommand(paths: readonly string[], flags: VerifyFlags): Promise<number> {
  const proofs = inputsAt(paths.filter(isProofs)).map(
    ({ path }) => new SourceFile(path, readFileSync(path, "utf8")),
  );
  const sources = paths.filter((path) => !isProofs(path));
  const checked = checkPaths(sources);
  const { programs, chatbots } = checked;
  const count = programs.length + chatbots.length;
  const diagnostics = [...checked.diagnostics];
  if (count === 0 && diagnostics.length === 0)
    throw new UsageError(`there is no program in ${paths.join(", ")}`);

  refuseClaimsAbout(chatbots, flags);

  const lines: string[] = [];
  const isSound = !hasErrors(diagnostics);
  try {
    const run = isSound && flags.run !== undefined ? await runAt(flags.run, programs) : undefined;
    if (isSound)
      await InstalledLean.use(
        async (lean) =>
          lines.push(...(await verify(lean, checked, proofs, run, flags, reportInto(diagnostics)))),
        () => console.error("Building the Lean library. This is done once."),
      );
  } catch (error) {
    if (!(error instanceof LeanError || error instanceof JournalError)) throw error;
    console.error(`error: ${error.message}`);
    return EXIT.failed;
  }

  const found = tidy(diagnostics);
  printDiagnostics(found, flags.format, process.stdout);
  if (flags.format === "pretty" && found.length > 0 && lines.length > 0) lines.unshift("");
  for (const line of lines) printerBeside(flags.format)(line);
  console.error(
    `${isSound ? `Verified ${counted(count, "program")}` : "Nothing was verified"}: ${tally(found)}.`,
  );
  return exitCodeFor(found, flags);
}

/** Gives a line for each obligation, under the file that it is about. */
async function verify(
  lean: Lean,
  { programs, chatbots }: CheckResult,
  proofs: readonly SourceFile[],
  run: RecordedRun | undefined,
  flags: VerifyFlags,
  report: Report,
): Promise<string[]> {
  if (run) {
    const [isAccepted] = await checkRuns(lean, [run], report);
    const extent = run.history.end?.status === "done" ? "an execution" : "the start of an execution";
    return [
      relative("", resolve(flags.run ?? "")) || ".",
      row(
        isAccepted ? "accepted" : "rejected",
        `the run is ${isAccepted ? "" : "not "}${extent} of ${relative("", run.program.path)}`,
      ),
    ];
  }
  const verdicts = programs.length > 0 ? await checkObligations(lean, programs, flags, report) : [];
  const lines = verdicts.flatMap((verdict) => [
    relative("", verdict.program.path),
    ...rowsOf(verdict, flags),
  ]);
  const areProved = await checkTurns(lean, chatbots, report);
  for (const [index, { path }] of chatbots.entries())
    lines.push(
      relative("", path),
      row(areProved[index] ? "proved" : "not proved", "each turn of a flow ends or waits"),
    );
  if (proofs.length > 0) await offerPrograms(lean, programs, chatbots);
  for (const file of proofs) {
    const theorems = await checkProofs(lean, file, report);
    lines.push(
      relative("", file.path),
      ...theorems.map(({ name, isProved }) => row(isProved ? "proved" : "not proved", name)),
    );
  }
  return lines;
}

function rowsOf({ emitted: { cost, tools, theorems }, unproved }: Verdict, { maxCalls }: Claims): string[] {
  const proved = (theorem: Theorem, claim: string): string =>
    row(unproved.includes(theorem) ? "not proved" : "proved", claim);
  const bound = describeCost(maxCalls === undefined ? cost : { calls: new Map([["", maxCalls]]) });
  return [
    proved("readsOnlySet", "no run reads an unset variable"),
    theorems.includes("endsWithin")
      ? proved("endsWithin", `every run ends, after ${bound}`)
      : row("no claim", `every run ends, but its model calls are ${bound}`),
    proved("raceFree", "parallel branches do not interfere"),
    tools
      ? proved(
          "callsOnly",
          tools.length === 0 ? "no tool is called" : `only these tools are called: ${tools.join(", ")}`,
        )
      : row("no claim", "any tool may be called, since a step has no `enabled_tools`"),
    proved("meetsRequires", "every `requires` holds"),
  ];
}

/** To pass over a claim would look like proving it. */
function refuseClaimsAbout(
  [chatbot]: readonly CheckedChatbot[],
  { maxCalls, tools, run }: VerifyFlags,
): void {
  if (chatbot && run === undefined && (maxCalls !== undefined || tools !== undefined))
    throw new UsageError(
      `--max-calls and --tools are claims about workflows, and ${relative("", chatbot.path)} is a chatbot`,
    );
}

function row(status: string, claim: string): string {
  return `  ${status.padEnd(10)}  ${claim}`;
}

function isProofs(path: string): boolean {
  return path.endsWith(".lean") && !isFolder(path);
}

async function runAt(runDir: string, programs: readonly CheckedProgram[]): Promise<RecordedRun> {
  const history = await readRun(localStore, runDir);
  const { workflow } = history.setup;
  const [program, ...others] = programs.filter(({ analysis }) => analysis.program.entry.name === workflow);
  if (program && others.length === 0) return { program, history };
  throw new UsageError(
    `${runDir} is a run of \`${workflow}\`, and ${program ? "several of the programs have" : "none of the programs has"} that name`,
  );
}
