import { dirname, join, relative, resolve } from "node:path";
import { isTestPath, Sources } from "../../../compiler/1-parse/sources.js";
import { hasErrors, tidy } from "../../../compiler/diagnostics/diagnostic.js";
import { check } from "../../../compiler/project.js";
import { optionsIn } from "../../../runtime/hosts/cli/run-flags.js";
import { describeSpend } from "../../../runtime/hosts/display.js";
import { EXIT, UsageError } from "../../../runtime/hosts/exit.js";
import { NO_SPEND } from "../../../runtime/journal/history.js";
import { disk, inputsAt, isFolder, write } from "../../system/files.js";
import { JUNIT_START } from "../../system/junit.js";
import { checkReplaceable } from "../../system/report-file.js";
import { asBundleFlags, kebabCase, type RunFlags } from "../../system/run-flags.js";
import { scratchFolder } from "../../system/scratch.js";
import { Coverage } from "../../testing/coverage.js";
import type { SimulationOptions } from "../../testing/harness/simulation/index.js";
import { prepareSuite, type SuiteResult } from "../../testing/harness/suites.js";
import { closingLine, coverageLines, resultLines } from "../../testing/harness/summary.js";
import { junitXml } from "../../testing/harness/junit.js";
import { readSuite } from "../../testing/suite.js";
import { exitCodeFor, printDiagnostics, printerBeside, type ReportOptions } from "../report.js";

interface TestFlags extends ReportOptions, Pick<RunFlags, "budgetUsd" | "budgetTokens" | "budgetCalls"> {
  readonly filter?: string;
  readonly junit?: string;
  readonly minCoverage?: number;
  readonly keep?: boolean;
  readonly simulate?: boolean;
  readonly model?: string;
  readonly customerModel?: string;
  readonly repeat?: number;
  readonly saveFailures?: boolean;
}

const SIMULATION_FLAGS = [
  "model",
  "customerModel",
  "repeat",
  "saveFailures",
  "budgetUsd",
  "budgetTokens",
  "budgetCalls",
] as const;

export default async function testCommand(paths: readonly string[], flags: TestFlags): Promise<number> {
  if (flags.junit !== undefined) checkReplaceable("--junit", flags.junit, JUNIT_START);
  const files = [...new Set(paths.flatMap(testFilesAt))];
  const coverage = new Coverage();
  const keep = flags.keep === true;
  const scratch = scratchFolder("tests", { keep });

  const simulation = await simulationIn(flags);
  const runs: (() => Promise<SuiteResult>)[] = [];
  for (const [index, file] of files.entries()) {
    const folder = join(scratch, `${index + 1}`);
    runs.push(await prepareSuite(file, { coverage, filter: flags.filter, keep, folder, simulation }));
  }
  const suites: SuiteResult[] = [];
  for (const run of runs) suites.push(await run());
  const diagnostics = tidy(
    suites.flatMap((suite) => [suite, ...suite.tests].flatMap((each) => each.diagnostics)),
  );
  if (!hasErrors(diagnostics) && suites.every(({ tests }) => tests.length === 0))
    throw new UsageError(`no test's name holds "${flags.filter}"`);
  if (flags.junit !== undefined) write(flags.junit, junitXml(suites, flags.strict === true));

  printDiagnostics(diagnostics, flags.format, process.stdout);
  const isWhole = flags.filter === undefined;
  const untested = isWhole ? untestedIn(paths.filter(isFolder), suites) : [];
  const sections = [
    suites.flatMap(resultLines),
    isWhole ? coverageLines(coverage) : [],
    untested.length > 0 ? ["These programs have no tests:", ...untested.map((path) => `  ${path}`)] : [],
  ];
  const print = printerBeside(flags.format);
  if (diagnostics.length > 0) print("");
  for (const lines of sections) if (lines.length > 0) print(`${lines.join("\n")}\n`);
  console.error(closingLine(suites, coverage));
  if (simulation) console.error(`Simulations: ${describeSpend(simulation.total.spend)}.`);

  const { reached, total } = coverage.count();
  const min = flags.minCoverage ?? 0;
  if (reached * 100 >= total * min) return exitCodeFor(diagnostics, flags);
  console.error(`That is ${Math.floor((reached * 100) / total)}%, and --min-coverage is ${min}.`);
  return EXIT.failed;
}

async function simulationIn(flags: TestFlags): Promise<SimulationOptions | undefined> {
  const given = SIMULATION_FLAGS.find((name) => flags[name] !== undefined);
  if (!flags.simulate && given) throw new UsageError(`--${kebabCase(given)} needs --simulate`);
  if (!flags.simulate) return undefined;
  const {
    model,
    customerModel,
    repeat = 1,
    saveFailures = false,
    budgetUsd,
    budgetTokens,
    budgetCalls,
  } = flags;
  const { budget = {} } = await optionsIn(asBundleFlags({ budgetUsd, budgetTokens, budgetCalls }));
  return { model, customerModel, repeat, savesFailures: saveFailures, budget, total: { spend: NO_SPEND } };
}

/** A folder means the test files in it, and a program those beside it that test it. */
function testFilesAt(written: string): string[] {
  const path = resolve(written);
  const found = inputsAt([written])
    .map((input) => input.path)
    .filter(isTestPath);
  if (found.length === 0 && !isFolder(path)) {
    const sources = new Sources(disk);
    const beside = disk.list(dirname(path)).filter(isTestPath);
    const own = path.replace(/(\.ya?ml)?$/i, ".test.");
    found.push(
      ...beside.filter(
        (file) => file.startsWith(own) || readSuite(sources, file, () => {})?.program === path,
      ),
    );
  }
  if (found.length > 0) return found;
  throw new UsageError(
    `there is no test ${isFolder(path) ? "in" : "for"} ${written}. The tests of x.yaml go in x.test.yaml`,
  );
}

function untestedIn(folders: readonly string[], suites: readonly SuiteResult[]): string[] {
  const { programs, chatbots } = check(inputsAt(folders), disk);
  return [...programs, ...chatbots]
    .filter(({ path }) => !suites.some(({ program }) => program === path))
    .map(({ path }) => relative("", path));
}
