/** The files of `--markdown` and `--junit`. */

import { write } from "../../system/files.js";
import { JUNIT_START, junitDocument } from "../../system/junit.js";
import { checkReplaceable } from "../../system/report-file.js";
import type { EvalFlags } from "../flags.js";
import { junitSuites } from "./junit.js";
import { MARKDOWN_START, reportMarkdown } from "./markdown.js";
import type { Report } from "./report.js";

const STOPPED = "The command ended before it had a report. Its log has the cause.";

/** Until there are reports, the files tell of a failure. An error or a crash thus leaves no earlier pass in them. */
export function beginCiFiles({ markdown, junit }: EvalFlags): void {
  if (markdown !== undefined) checkReplaceable("--markdown", markdown, MARKDOWN_START);
  if (junit !== undefined) checkReplaceable("--junit", junit, JUNIT_START);
  if (markdown !== undefined) write(markdown, `${MARKDOWN_START} failed\n\n${STOPPED}\n`);
  const stopped = { name: "evaluation", seconds: 0, problem: { kind: "error", message: STOPPED } } as const;
  if (junit !== undefined) write(junit, junitDocument([{ name: "spexc eval", cases: [stopped] }]));
}

export function writeCiFiles(
  { markdown, junit }: EvalFlags,
  reports: readonly Report[],
  mask: (text: string) => string,
): void {
  if (markdown !== undefined) write(markdown, mask(reports.map(reportMarkdown).join("\n")));
  if (junit !== undefined) write(junit, mask(junitDocument(reports.flatMap(junitSuites))));
}
