import { relative } from "node:path";
import { lineOf } from "../../../compiler/1-parse/source.js";
import { hasErrors } from "../../../compiler/diagnostics/diagnostic.js";
import { counted, oneLine } from "../../../runtime/hosts/display.js";
import type { Coverage } from "../coverage.js";
import type { SuiteResult } from "./suites.js";

export function resultLines({ path, diagnostics, tests }: SuiteResult): string[] {
  if (hasErrors(diagnostics)) return [relative("", path), "  not run, for the errors above"];
  const rows = tests.map(
    ({ name, diagnostics, folder }) =>
      `  ${hasErrors(diagnostics) ? "FAILED" : "ok    "}  ${oneLine(name)}${folder ? `  (${folder})` : ""}`,
  );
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
  const failed = tests.filter(({ diagnostics }) => hasErrors(diagnostics)).length;
  const broken = suites.filter(({ diagnostics }) => hasErrors(diagnostics)).length;
  const counts = [
    `${counted(tests.length - failed, "test")} passed`,
    failed > 0 && `${failed} failed`,
    broken > 0 && `${counted(broken, "file")} not run`,
  ];
  const [steps, branches] = [coverage.count("step"), coverage.count("branch")];
  const ways = branches.total > 0 ? ` and ${branches.reached} of ${branches.total} branches` : "";
  const reach = steps.total > 0 ? ` Reached ${steps.reached} of ${counted(steps.total, "step")}${ways}.` : "";
  return `${counts.filter(Boolean).join(", ")}.${reach}`;
}
