import { lineOf } from "../../../compiler/1-parse/source.js";
import { formatDiagnostics } from "../../../compiler/diagnostics/formats/index.js";
import { pathFrom } from "../../../compiler/support/paths.js";
import { junitDocument, type JunitCase } from "../../system/junit.js";
import type { SuiteResult, TestResult } from "./suites.js";

/** A test that passed has a problem only under `--strict`. */
const PROBLEMS = { passed: "failure", failed: "failure", unjudged: "error", skipped: "skipped" } as const;

export function junitXml(suites: readonly SuiteResult[], isStrict: boolean): string {
  return junitDocument(
    suites.map(({ path, diagnostics, tests }) => {
      const file = pathFrom("", path);
      const whole = caseOf({ name: file, status: "unjudged", seconds: 0, diagnostics }, isStrict);
      const cases = tests.map((test) => ({
        ...caseOf(test, isStrict),
        place: { file, line: lineOf(test.span) },
      }));
      return {
        name: file,
        cases: whole.problem ? [{ ...whole, place: { file, line: 1 } }, ...cases] : cases,
      };
    }),
  );
}

function caseOf(test: Omit<TestResult, "span">, isStrict: boolean): JunitCase {
  const { name, status, seconds, remark, details = [], diagnostics } = test;
  const message =
    status === "skipped"
      ? remark
      : diagnostics.find(({ severity }) => severity === "error" || isStrict)?.message;
  const text =
    diagnostics.length > 0 ? formatDiagnostics(diagnostics, "pretty", { base: process.cwd() }) : "";
  return {
    name,
    seconds,
    problem: message === undefined ? undefined : { kind: PROBLEMS[status], message, text },
    output: remark && status !== "skipped" ? [remark, ...details].join("\n") : undefined,
  };
}
