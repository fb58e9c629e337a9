import { Analysis } from "../4-analyze/index.js";
import { ReorderRules } from "./reorder-rules.js";
import { overlap } from "./index.js";

/** The program as it runs, with independent steps overlapped. `reorderRules` covers all that is built with it. */
export function scheduled(
  analysis: Analysis,
  reorderRules: ReorderRules = new ReorderRules(analysis.configuredSteps),
): Analysis {
  const { program } = overlap(analysis.program, analysis.liveness, reorderRules);
  return program === analysis.program ? analysis : new Analysis(program, analysis.start);
}
