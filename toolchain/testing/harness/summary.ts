import { relative } from "node:path";
import { lineOf } from "../../../compiler/1-parse/source.js";
import { hasErrors } from "../../../compiler/diagnostics/diagnostic.js";
import { counted, oneLine } from "../../../runtime/hosts/display.js";
import type { Coverage } from "../coverage.js";
import type { SuiteResult, TestResult } from "./suites.js";

const LABELS: Readonly<Record<TestResult["status"], string>> = {
  passed: "ok",
  failed: "FAILED",
  unjudged: "ERROR",
  skipped: "skip",
};

export function resultLines({ path, diagnostics, tests }: SuiteResult): string[] {
  if (hasErrors(diagnostics)) return [relative("", path), "  not run, for the errors above"];
  const rows = tests.flatMap(({ name, status, remark, details = [], folder }) => [
    [`  ${LABELS[status].padEnd(6)}`, oneLine(name), remark && `(${remark})`, folder && `(${folder})`]
      .filter(Boolean)
      .join("  "),
    ...details.map((line) => `            ${oneLine(line)}`),
  ]);
  return rows.length > 0 ? [relative("", path), ...rows] : [];
}

export function coverageLines(coverage: Coverage): string[] {
  const missed = coverage.missed.map(({ span, label }) => [
    `${relative("", span.file.path)}:${lineOf(span)}`,
    label,
  ]);
  const width = Math.max(0, ...missed.map(([place = ""]) => place.length));
  const rows = missed.map(([place = "", label = ""]) => `  ${place.padEnd(width)}  ${oneLine(label)}`);
  return rows.length > 0 ? ["No test reached:", ...rows] : [];
}

/** Such as "3 tests passed, 1 failed. They reached 5 of 6 steps and 1 of 2 branches." */
export function closingLine(suites: readonly SuiteResult[], coverage: Coverage): string {
  const tests = suites.flatMap((suite) => suite.tests);
  const count = (status: TestResult["status"]): number =>
    tests.filter((each) => each.status === status).length;
  const broken = suites.filter(({ diagnostics }) => hasErrors(diagnostics)).length;
  const counts = [
    `${counted(count("passed"), "test")} passed`,
    count("failed") > 0 && `${count("failed")} failed`,
    count("unjudged") > 0 && `${count("unjudged")} not judged`,
    count("skipped") > 0 && `${count("skipped")} skipped`,
    broken > 0 && `${counted(broken, "file")} not run`,
  ];
  const [steps, branches] = [coverage.count("step"), coverage.count("branch")];
  const ways = branches.total > 0 ? ` and ${branches.reached} of ${branches.total} branches` : "";
  const reach = steps.total > 0 ? ` Reached ${steps.reached} of ${counted(steps.total, "step")}${ways}.` : "";
  return `${counts.filter(Boolean).join(", ")}.${reach}`;
}
