import { lineOf } from "../../../compiler/1-parse/source.js";
import { formatDiagnostics } from "../../../compiler/diagnostics/formats/index.js";
import { pathFrom } from "../../../compiler/support/paths.js";
import type { SuiteResult, TestResult } from "./suites.js";

interface Case {
  readonly seconds: number;
  /** An `error` is a file or a program that could not be run at all, or a simulation that could not be judged. */
  readonly problem?: "failure" | "error" | "skipped";
  readonly xml: string;
}

/** A test that passed has a problem only under `--strict`. */
const PROBLEMS: Readonly<Record<TestResult["status"], Case["problem"]>> = {
  passed: "failure",
  failed: "failure",
  unjudged: "error",
  skipped: "skipped",
};

/** The report that CI services read. */
export function junitXml(suites: readonly SuiteResult[], isStrict: boolean): string {
  const all: Case[] = [];
  const lines = suites.flatMap(({ path, diagnostics, tests }) => {
    const file = pathFrom("", path);
    const caseOf = (line: number, test: Omit<TestResult, "span">): Case => {
      const { name, status, seconds, remark, details = [], diagnostics: found } = test;
      const open = `    <testcase${attributes({ name, classname: file, file, line, time: seconds.toFixed(3) })}`;
      const { message } =
        status === "skipped"
          ? { message: remark }
          : (found.find(({ severity }) => severity === "error" || isStrict) ?? {});
      const problem = message === undefined ? undefined : PROBLEMS[status];
      const text =
        found.length > 0 ? escape(formatDiagnostics(found, "pretty", { base: process.cwd() })) : "";
      const children = [
        message !== undefined && `<${problem}${attributes({ message })}>${text}</${problem}>`,
        remark &&
          status !== "skipped" &&
          `<system-out>${escape([remark, ...details].join("\n"))}</system-out>`,
      ].flatMap((child) => (child ? `      ${child}\n` : []));
      return {
        seconds,
        problem,
        xml: children.length > 0 ? `${open}>\n${children.join("")}    </testcase>` : `${open}/>`,
      };
    };
    const cases = [
      ...[caseOf(1, { name: file, status: "unjudged", seconds: 0, diagnostics })].filter(
        ({ problem }) => problem,
      ),
      ...tests.map((test) => caseOf(lineOf(test.span), test)),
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
  const skipped = cases.filter(({ problem }) => problem === "skipped").length;
  return {
    tests: cases.length,
    failures: cases.filter(({ problem }) => problem === "failure").length,
    errors: cases.filter(({ problem }) => problem === "error").length,
    ...(skipped > 0 && { skipped }),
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
