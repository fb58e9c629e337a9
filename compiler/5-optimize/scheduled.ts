import { Analysis } from "../4-analyze/index.js";
import { Freedom } from "./freedom.js";
import { overlap } from "./index.js";

/** The program as it runs, with independent steps overlapped. `freedom` covers all that is built with it. */
export function scheduled(
  analysis: Analysis,
  freedom: Freedom = new Freedom(analysis.configuredSteps),
): Analysis {
  const { program } = overlap(analysis.program, analysis.liveness, freedom);
  return program === analysis.program ? analysis : new Analysis(program);
}
