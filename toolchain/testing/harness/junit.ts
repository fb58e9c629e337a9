import { lineOf } from "../../../compiler/1-parse/source.js";
import type { Diagnostic } from "../../../compiler/diagnostics/diagnostic.js";
import { formatDiagnostics } from "../../../compiler/diagnostics/formats/index.js";
import { pathFrom } from "../../../compiler/support/paths.js";
import type { SuiteResult } from "./suites.js";

interface Case {
  readonly seconds: number;
  /** An `error` is a file or a program that could not be run at all. */
  readonly problem?: "failure" | "error";
  readonly xml: string;
}

/** The report that CI services read. */
export function junitXml(suites: readonly SuiteResult[], isStrict: boolean): string {
  const all: Case[] = [];
  const lines = suites.flatMap(({ path, diagnostics, tests }) => {
    const file = pathFrom("", path);
    const caseOf = (
      name: string,
      line: number,
      seconds: number,
      found: readonly Diagnostic[],
      problem: Case["problem"],
    ): Case => {
      const open = `    <testcase${attributes({ name, classname: file, file, line, time: seconds.toFixed(3) })}`;
      const { message } = found.find(({ severity }) => severity === "error" || isStrict) ?? {};
      if (message === undefined) return { seconds, xml: `${open}/>` };
      const text = escape(formatDiagnostics(found, "pretty", { base: process.cwd() }));
      const xml = `${open}>\n      <${problem}${attributes({ message })}>${text}</${problem}>\n    </testcase>`;
      return { seconds, problem, xml };
    };
    const cases = [
      ...[caseOf(file, 1, 0, diagnostics, "error")].filter(({ problem }) => problem),
      ...tests.map((test) => caseOf(test.name, lineOf(test.span), test.seconds, test.diagnostics, "failure")),
    ];
    all.push(...cases);
    return [
      `  <testsuite${attributes({ name: file, ...totalsOf(cases) })}>`,
      ...cases.map(({ xml }) => xml),
      "  </testsuite>",
    ];
  });
  const open = `<testsuites${attributes({ name: "spexc", ...totalsOf(all) })}>`;
  return ['<?xml version="1.0" encoding="UTF-8"?>', open, ...lines, "</testsuites>\n"].join("\n");
}

function totalsOf(cases: readonly Case[]): Record<string, number | string> {
  return {
    tests: cases.length,
    failures: cases.filter(({ problem }) => problem === "failure").length,
    errors: cases.filter(({ problem }) => problem === "error").length,
    time: cases.reduce((sum, { seconds }) => sum + seconds, 0).toFixed(3),
  };
}

function attributes(values: Readonly<Record<string, number | string>>): string {
  return Object.entries(values)
    .map(([name, value]) => ` ${name}="${escape(String(value)).replaceAll("\n", "&#10;")}"`)
    .join("");
}

/** XML has no way to write most control characters, or half of a surrogate pair. */
function escape(text: string): string {
  return text
    .replace(/(?![\n\t])[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, "\uFFFD")
    .replace(/[<>&"]/g, (char) => `&#${char.charCodeAt(0)};`);
}
