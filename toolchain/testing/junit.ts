export interface SuiteReport {
  /** The test file's path. */
  readonly file: string;
  readonly cases: readonly CaseReport[];
}

export interface CaseReport {
  readonly name: string;
  readonly line: number;
  readonly seconds: number;
  /** An `error` is a file or a program that could not be run at all. */
  readonly problem?: { readonly kind: "failure" | "error"; readonly message: string; readonly text: string };
}

/** The report that CI services read. */
export function junitXml(suites: readonly SuiteReport[]): string {
  const lines = suites.flatMap(({ file, cases }) => [
    `  <testsuite${attributes({ name: file, ...totalsOf(cases) })}>`,
    ...cases.flatMap(({ name, line, seconds, problem }) => {
      const open = `    <testcase${attributes({ name, classname: file, file, line, time: seconds.toFixed(3) })}`;
      if (!problem) return [`${open}/>`];
      const { kind, message, text } = problem;
      return [
        `${open}>`,
        `      <${kind}${attributes({ message })}>${escape(text)}</${kind}>`,
        "    </testcase>",
      ];
    }),
    "  </testsuite>",
  ]);
  const totals = attributes({ name: "spexc", ...totalsOf(suites.flatMap(({ cases }) => cases)) });
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites${totals}>`,
    ...lines,
    "</testsuites>\n",
  ].join("\n");
}

function totalsOf(cases: readonly CaseReport[]): Record<string, number | string> {
  return {
    tests: cases.length,
    failures: cases.filter(({ problem }) => problem?.kind === "failure").length,
    errors: cases.filter(({ problem }) => problem?.kind === "error").length,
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
