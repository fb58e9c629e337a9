/** The report that CI services read. */

export interface JunitCase {
  readonly name: string;
  readonly place?: { readonly file: string; readonly line: number };
  readonly seconds: number;
  /** An `error` could not be run or judged at all. */
  readonly problem?: {
    readonly kind: "failure" | "error" | "skipped";
    readonly message: string;
    readonly text?: string;
  };
  readonly output?: string;
}

export interface JunitSuite {
  readonly name: string;
  readonly cases: readonly JunitCase[];
}

export const JUNIT_START = "<?xml";

export function junitDocument(suites: readonly JunitSuite[]): string {
  const lines = suites.flatMap(({ name, cases }) => [
    `  <testsuite${attributes({ name, ...totalsOf(cases) })}>`,
    ...cases.map((each) => caseXml(each, name)),
    "  </testsuite>",
  ]);
  const open = `<testsuites${attributes({ name: "spexc", ...totalsOf(suites.flatMap(({ cases }) => cases)) })}>`;
  return [`${JUNIT_START} version="1.0" encoding="UTF-8"?>`, open, ...lines, "</testsuites>\n"].join("\n");
}

function caseXml({ name, place, seconds, problem, output }: JunitCase, classname: string): string {
  const open = `    <testcase${attributes({ name, classname, ...place, time: seconds.toFixed(3) })}`;
  const children = [
    problem &&
      `<${problem.kind}${attributes({ message: problem.message })}>${escape(problem.text ?? "")}</${problem.kind}>`,
    output && `<system-out>${escape(output)}</system-out>`,
  ].flatMap((child) => (child ? `      ${child}\n` : []));
  return children.length > 0 ? `${open}>\n${children.join("")}    </testcase>` : `${open}/>`;
}

function totalsOf(cases: readonly JunitCase[]): Record<string, number | string> {
  const count = (kind: string): number => cases.filter(({ problem }) => problem?.kind === kind).length;
  return {
    tests: cases.length,
    failures: count("failure"),
    errors: count("error"),
    ...(count("skipped") > 0 && { skipped: count("skipped") }),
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
