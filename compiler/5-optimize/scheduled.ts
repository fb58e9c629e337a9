import { Analysis } from "../4-analyze/index.js";
import { ReorderRules } from "./reorder-rules.js";
import { withQuotations } from "./guard/quoting.js";
import { overlap } from "./index.js";
import { withJsonCopies } from "./json-copies.js";

/** A program just before its steps are overlapped, and as it then runs. Both emitters take the second. */
export interface Versions {
  readonly written: Analysis;
  readonly overlapped: Analysis;
}

export function versionsOf(analysis: Analysis, reorderRules?: ReorderRules): Versions {
  const written = withJsonCopies(withQuotations(analysis));
  return { written, overlapped: scheduled(written, reorderRules) };
}

/** The program as it runs, with independent steps overlapped. `reorderRules` covers all that is built with it. */
export function scheduled(
  analysis: Analysis,
  reorderRules: ReorderRules = new ReorderRules(analysis.configuredSteps),
): Analysis {
  const { program } = overlap(analysis.program, analysis.liveness, reorderRules);
  return program === analysis.program ? analysis : new Analysis(program, analysis.start);
}
