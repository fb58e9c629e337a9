import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Span } from "../../../compiler/1-parse/source.js";
import { Sources } from "../../../compiler/1-parse/sources.js";
import {
  hasErrors,
  reportInto,
  type Diagnostic,
  type Report,
} from "../../../compiler/diagnostics/diagnostic.js";
import { check } from "../../../compiler/project.js";
import { messageOf } from "../../../runtime/core/index.js";
import { disk } from "../../system/files.js";
import type { Coverage } from "../coverage.js";
import type { Failure } from "../checks.js";
import { readSuite } from "../suite.js";
import { chatTests } from "./chat-suite.js";
import { workflowTests } from "./workflow-suite.js";

/** A test of either language. */
export interface Runnable {
  readonly name: string;
  readonly span: Span;
  /** `unused` are the test's own rules that nothing asked for. */
  run(folder: string): Promise<{ failures: readonly Failure[]; unused: readonly { span: Span }[] }>;
}

export interface SuiteParts {
  readonly sources: Sources;
  readonly coverage: Coverage;
  readonly report: Report;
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
  const parts = { sources, coverage, report };
  const runnables = !subject
    ? []
    : "chatbot" in subject
      ? chatTests(suite, subject, parts)
      : workflowTests(suite, subject, parts);
  diagnostics.push(...errors);

  const tests: TestResult[] = [];
  for (const [index, test] of hasErrors(diagnostics) ? [] : runnables.entries())
    if (test.name.toLowerCase().includes(filter.toLowerCase()))
      tests.push(await runTest(test, join(options.folder, String(index + 1)), options.keep));
  return { path, program, diagnostics, tests };
}

async function runTest(test: Runnable, folder: string, keep: boolean): Promise<TestResult> {
  const { name, span } = test;
  const start = performance.now();
  const { failures, unused } = await test
    .run(folder)
    .catch((error: unknown): Awaited<ReturnType<Runnable["run"]>> => ({
      failures: [{ span, message: `It could not be run: ${messageOf(error)}` }],
      unused: [],
    }));
  const seconds = (performance.now() - start) / 1000;
  if (!keep) rmSync(folder, { recursive: true, force: true });

  const diagnostics: Diagnostic[] = [];
  const report = reportInto(diagnostics);
  for (const { span, message, help, cause } of failures)
    report("test-failed", span, `${name}: ${message}`, {
      help,
      related: cause && [{ span: cause, message: "in this step" }],
    });
  for (const { span } of failures.length === 0 ? unused : [])
    report("test-rule-unused", span, `${name}: Nothing asked for this.`, {
      help: "The run went another way, or an earlier rule fits too. What only some tests need belongs in `defaults`.",
    });
  return { name, span, diagnostics, seconds, folder: keep ? folder : undefined };
}
