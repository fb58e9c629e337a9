import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { Sources } from "../../../compiler/1-parse/sources.js";
import {
  hasErrors,
  reportInto,
  type Diagnostic,
  type Report,
} from "../../../compiler/diagnostics/diagnostic.js";
import { check, type CheckedChatbot, type CheckedProgram } from "../../../compiler/project.js";
import { messageOf } from "../../../runtime/core/index.js";
import { disk } from "../../system/files.js";
import { readChatTests } from "../chat/chat-test.js";
import type { Failure } from "../checks.js";
import type { Coverage } from "../coverage.js";
import type { Test } from "../setup.js";
import { readSuite, type Suite } from "../suite.js";
import { readWorkflowTests } from "../workflow/workflow-test.js";
import { runChatTest } from "./chat-run.js";
import { Simulator, type SimulationOptions } from "./simulation/index.js";
import {
  chatSubject,
  uncountedSubject,
  workflowSubject,
  type ChatSubject,
  type WorkflowSubject,
} from "./subjects.js";
import { runWorkflowTest } from "./workflow-run.js";

export interface Verdict {
  readonly failures: readonly Failure[];
  /** None of the failures is the program's. */
  readonly isUnjudged?: boolean;
  /** It follows the test's name. */
  readonly remark?: string;
  /** The lines under that. */
  readonly details?: readonly string[];
}

/** It adds each rule that it uses to `used`. */
type TestRun = (folder: string, used: Set<object>) => Promise<Verdict>;

/** A test of either language. */
interface Runnable extends Pick<Test, "name" | "span" | "ownRules"> {
  /** Gives nothing if the test is skipped. */
  prepare(): Promise<TestRun | undefined>;
}

export interface TestResult extends Pick<Runnable, "name" | "span">, Pick<Verdict, "remark" | "details"> {
  readonly status: "passed" | "failed" | "unjudged" | "skipped";
  readonly diagnostics: readonly Diagnostic[];
  readonly seconds: number;
  /** The run's folder, if it was kept. */
  readonly folder?: string;
}

export interface SuiteResult {
  readonly path: string;
  readonly program?: string;
  /** Of the file and of its program. If one is an error, no test was run. */
  readonly diagnostics: readonly Diagnostic[];
  readonly tests: readonly TestResult[];
}

interface SuiteOptions {
  readonly coverage: Coverage;
  readonly filter?: string;
  /** Where this file's runs go. */
  readonly folder: string;
  readonly keep: boolean;
  /** Simulations are skipped without it. */
  readonly simulation?: SimulationOptions;
}

/** Checks a file, and throws if a simulation lacks a key. What it returns runs the tests. */
export async function prepareSuite(path: string, options: SuiteOptions): Promise<() => Promise<SuiteResult>> {
  const { filter = "" } = options;
  const diagnostics: Diagnostic[] = [];
  const [sources, report] = [new Sources(disk), reportInto(diagnostics)];
  const suite = readSuite(sources, path, report);
  if (!suite) return async () => ({ path, diagnostics, tests: [] });
  const { program } = suite;
  const checked = check([{ path: program, root: dirname(program) }], disk, { insist: true });
  // The program's warnings are left to `spexc check`.
  const errors = checked.diagnostics.filter(({ severity }) => severity === "error");
  const [subject] = errors.length === 0 ? [...checked.chatbots, ...checked.programs] : [];
  const runnables = subject ? readTests(suite, subject, options, sources, report) : [];
  diagnostics.push(...errors);

  const chosen: { test: Runnable; run: TestRun | undefined; folder: string }[] = [];
  for (const [index, test] of hasErrors(diagnostics) ? [] : runnables.entries())
    if (test.name.toLowerCase().includes(filter.toLowerCase()))
      chosen.push({ test, run: await test.prepare(), folder: join(options.folder, String(index + 1)) });
  return async () => {
    const tests: TestResult[] = [];
    for (const { test, run, folder } of chosen) tests.push(await runTest(test, run, folder, options.keep));
    return { path, program, diagnostics, tests };
  };
}

/** The program is built when its first test is run. */
function readTests(
  suite: Suite,
  checked: CheckedProgram | CheckedChatbot,
  { coverage, simulation }: SuiteOptions,
  sources: Sources,
  report: Report,
): Runnable[] {
  if ("chatbot" in checked) {
    let subject: Promise<ChatSubject> | undefined;
    const simulator = simulation && new Simulator(checked, simulation);
    return readChatTests(suite, checked.chatbot, sources, report).map((test) =>
      "customer" in test
        ? // A dialogue may well take a way that needs only some of the rules.
          { ...test, ownRules: [], prepare: async () => await simulator?.prepare(test) }
        : mocked(test, async (...args) =>
            runChatTest(await (subject ??= chatSubject(checked, coverage)), test, ...args),
          ),
    );
  }
  let subject: Promise<WorkflowSubject> | undefined;
  return readWorkflowTests(suite, checked.analysis.program, sources, report).map((test) =>
    mocked(test, async (...args) =>
      runWorkflowTest(
        await (test.alone
          ? uncountedSubject(checked, test.alone)
          : (subject ??= workflowSubject(checked, coverage))),
        test,
        ...args,
      ),
    ),
  );
}

function mocked(test: Test, run: (...args: Parameters<TestRun>) => Promise<Failure[]>): Runnable {
  return {
    ...test,
    prepare:
      async () =>
      async (...args) => ({ failures: await run(...args) }),
  };
}

async function runTest(
  test: Runnable,
  run: TestRun | undefined,
  folder: string,
  keep: boolean,
): Promise<TestResult> {
  const { name, span } = test;
  if (!run) return { name, span, status: "skipped", remark: "needs --simulate", diagnostics: [], seconds: 0 };
  const start = performance.now();
  const used = new Set<object>();
  const { failures, isUnjudged, remark, details } = await run(folder, used).catch(
    (error: unknown): Verdict => ({
      failures: [{ span, message: `It could not be run: ${messageOf(error)}` }],
    }),
  );
  const seconds = (performance.now() - start) / 1000;
  if (!keep) rmSync(folder, { recursive: true, force: true });

  const diagnostics: Diagnostic[] = [];
  const report = reportInto(diagnostics);
  for (const { span, message, help, cause } of failures)
    report("test-failed", span, `${name}: ${message}`, {
      help,
      related: cause && [{ span: cause, message: "in this step" }],
    });
  for (const { span } of failures.length === 0 ? test.ownRules.filter((rule) => !used.has(rule)) : [])
    report("test-rule-unused", span, `${name}: Nothing asked for this.`, {
      help: "The run went another way, or an earlier rule fits too. What only some tests need belongs in `defaults`.",
    });
  const status = isUnjudged ? "unjudged" : failures.length > 0 ? "failed" : "passed";
  return { name, span, status, remark, details, diagnostics, seconds, folder: keep ? folder : undefined };
}
