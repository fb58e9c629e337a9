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
import { chatSubject, workflowSubject, type ChatSubject, type WorkflowSubject } from "./subjects.js";
import { runWorkflowTest } from "./workflow-run.js";

/** A test of either language. Its run adds each rule that it uses to `used`. */
interface Runnable extends Test {
  run(folder: string, used: Set<object>): Promise<Failure[]>;
}

interface TestResult extends Pick<Runnable, "name" | "span"> {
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
}

export async function runSuite(path: string, options: SuiteOptions): Promise<SuiteResult> {
  const { coverage, filter = "" } = options;
  const diagnostics: Diagnostic[] = [];
  const [sources, report] = [new Sources(disk), reportInto(diagnostics)];
  const suite = readSuite(sources, path, report);
  if (!suite) return { path, diagnostics, tests: [] };
  const { program } = suite;
  const checked = check([{ path: program, root: dirname(program) }], disk, { insist: true });
  // The program's warnings are left to `spexc check`.
  const errors = checked.diagnostics.filter(({ severity }) => severity === "error");
  const [subject] = errors.length === 0 ? [...checked.chatbots, ...checked.programs] : [];
  const runnables = subject ? readTests(suite, subject, coverage, sources, report) : [];
  diagnostics.push(...errors);

  const tests: TestResult[] = [];
  for (const [index, test] of hasErrors(diagnostics) ? [] : runnables.entries())
    if (test.name.toLowerCase().includes(filter.toLowerCase()))
      tests.push(await runTest(test, join(options.folder, String(index + 1)), options.keep));
  return { path, program, diagnostics, tests };
}

/** The program is built when its first test is run. */
function readTests(
  suite: Suite,
  checked: CheckedProgram | CheckedChatbot,
  coverage: Coverage,
  sources: Sources,
  report: Report,
): Runnable[] {
  if ("chatbot" in checked) {
    let subject: Promise<ChatSubject> | undefined;
    return readChatTests(suite, checked.chatbot, sources, report).map((test) => ({
      ...test,
      run: async (...args) => runChatTest(await (subject ??= chatSubject(checked, coverage)), test, ...args),
    }));
  }
  let subject: Promise<WorkflowSubject> | undefined;
  return readWorkflowTests(suite, checked.analysis.program, sources, report).map((test) => ({
    ...test,
    run: async (...args) =>
      runWorkflowTest(await (subject ??= workflowSubject(checked, coverage)), test, ...args),
  }));
}

async function runTest(test: Runnable, folder: string, keep: boolean): Promise<TestResult> {
  const { name, span } = test;
  const start = performance.now();
  const used = new Set<object>();
  const failures = await test
    .run(folder, used)
    .catch((error: unknown): Failure[] => [{ span, message: `It could not be run: ${messageOf(error)}` }]);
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
  return { name, span, diagnostics, seconds, folder: keep ? folder : undefined };
}
