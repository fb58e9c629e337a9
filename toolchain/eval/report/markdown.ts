/** A report for a pull request. All text from a user, a data set or a model stands in a code span. */

import { code, table } from "../../system/markdown.js";
import { gateViews, type Listing } from "./gates.js";
import { hasPassed, type Report } from "./report.js";
import { fieldTable, FIRST_FIGURE, headline, remarks, shortened, summaryTable } from "./summary.js";

const MAX_ID_LENGTH = 100;
export const MARKDOWN_START = "### Evaluation";

export function reportMarkdown(report: Report): string {
  const [head = [], ...arms] = summaryTable(report);
  const [fieldHead, ...fields] = fieldTable(report);
  const outcome = hasPassed(report) ? "passed" : report.isComplete ? "failed" : "is unfinished";
  const blocks = [
    `${MARKDOWN_START} ${outcome}: ${code(headline(report))}`,
    table(head, withNames(arms, FIRST_FIGURE)),
    ...remarks(report, code),
    ...gateViews(report).flatMap(({ title, arm, reason, listings }) => [
      `**${title}**${arm ? ` (${code(arm)})` : ""}: ${reason}`,
      ...listings.flatMap(listingBlocks),
    ]),
    ...(fieldHead ? [table(fieldHead.map(code), withNames(fields, 1))] : []),
  ];
  return `${blocks.join("\n\n")}\n`;
}

function withNames(rows: readonly string[][], firstFigure: number): string[][] {
  return rows.map((row) => row.map((cell, column) => (column < firstFigure ? code(cell) : cell)));
}

function listingBlocks({ title, items, more }: Listing): string[] {
  const lines = items.map(({ id, scores, feedback }) =>
    ["-", code(shortened(id, MAX_ID_LENGTH)), scores, feedback && code(feedback)].filter(Boolean).join(" "),
  );
  return [`${title}:`, [...lines, ...(more > 0 ? [`- and ${more} more`] : [])].join("\n")];
}
