import { customNamesIn } from "../../3-ir/custom-tools.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { toolsOf } from "../analyses/needs.js";
import { mayHaveFlows, ProgramEquations, solve, type UnguardedFlow } from "../flows/index.js";
import { describePath, describeRest, namedAt } from "../flows/path.js";
import { remediesFor, rewritesFor } from "../flows/remedies.js";
import { reportFlow } from "../flows/report.js";
import type { Analysis } from "../index.js";

/** Untrusted text decides no call that acts, and no address of private data, without a guard. */
export function checkFlows(analysis: Analysis, report: Report): void {
  const equations = new ProgramEquations(analysis, analysis.start);
  if (!mayHaveFlows(equations)) return;
  const { flows } = solve(equations.entry);
  if (flows.length === 0) return;
  const own = customNamesIn(analysis.program);
  const unlisted = new Set(analysis.configuredSteps.flatMap((each) => (toolsOf(each) ? [] : each.step)));
  const isUnasked = ({ step, call }: UnguardedFlow): boolean =>
    unlisted.has(step) && !own.includes(call.tool.name);
  // One guard ends both flows into a tool, and one list of tools ends those into all that a step has by default.
  const bySink = new Map<string, [UnguardedFlow, ...UnguardedFlow[]]>();
  const seen = new Set<string>();
  for (const found of [...flows.filter(({ flow }) => flow === "acts"), ...flows]) {
    const { file, start } = found.step.span;
    const sink = `${file.path}:${start} ${found.call.tool.name}`;
    if (seen.has(sink)) continue;
    seen.add(sink);
    const key = isUnasked(found) ? `${file.path}:${start}:${found.flow}` : sink;
    const group = bySink.get(key);
    bySink.set(key, group ? [...group, found] : [found]);
  }
  for (const [found, ...others] of bySink.values()) {
    reportFlow(report, {
      flow: found.flow,
      untested: found.untested,
      tool: namedAt(found.step, found.call.tool),
      others: others.map(({ call }) => call.tool.name),
      path: describePath(found),
      notes: describeRest(equations, found),
      remedies: remediesFor(found, isUnasked(found)),
      rewrites: rewritesFor(equations, found, isUnasked(found)),
    });
  }
}
