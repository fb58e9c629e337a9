import { obtain } from "../../../runtime/core/index.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { mayHaveFlows, ProgramEquations, solve, type UnguardedFlow } from "../flows/index.js";
import { describePath, describeRest } from "../flows/path.js";
import { remediesFor, rewritesFor } from "../flows/remedies.js";
import { reportFlow } from "../flows/report.js";
import type { Analysis } from "../index.js";

/** Untrusted text decides no call that acts, and no address of private data, without a guard. */
export function checkFlows(analysis: Analysis, report: Report): void {
  const equations = new ProgramEquations(analysis, analysis.start);
  if (!mayHaveFlows(equations)) return;
  // One guard ends both flows into a tool, so each place gets one warning.
  const bySink = new Map<string, UnguardedFlow>();
  const { flows } = solve(equations.entry);
  for (const found of [...flows.filter(({ flow }) => flow === "acts"), ...flows]) {
    const { name, span } = found.call.tool;
    obtain(bySink, `${name} ${span.start} ${span.file.path}`, () => found);
  }
  for (const found of bySink.values()) {
    reportFlow(report, {
      flow: found.flow,
      tool: found.call.tool,
      path: describePath(found),
      notes: describeRest(equations, found),
      remedies: remediesFor(found),
      rewrites: rewritesFor(equations, found),
    });
  }
}
