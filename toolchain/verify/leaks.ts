/** Says where the theorem about untrusted text fails. */

import type { LeanProgram } from "../../compiler/6-emit/lean/index.js";
import type { Report } from "../../compiler/diagnostics/diagnostic.js";
import { printed, type Message } from "./lean.js";
import { spanAt } from "./positions.js";

/** A line of `Program.reportLeaks`. */
type Leak = [
  module: number,
  line: number,
  column: number,
  flow: "acts" | "sends" | "unmarked",
  tool: number[],
];

export function leaksScript({ namespace }: LeanProgram): string {
  return `#eval ${namespace}.program.reportLeaks ${namespace}.labelling`;
}

/** Reports what the script printed, and returns whether that was anything. */
export function reportLeaks(
  { modules }: LeanProgram,
  messages: readonly Message[] | undefined,
  report: Report,
): boolean {
  const leaks = printed<Leak>(messages);
  for (const [index, line, column, flow, points] of leaks) {
    const module = modules[index];
    if (!module) continue;
    const span = spanAt(module.workflow, line, column);
    const tool = `\`${String.fromCodePoint(...points)}\``;
    if (flow === "unmarked") {
      report("proof-failed", span, `The flow equations do not cover ${points.length > 0 ? tool : "this"}.`, {
        help: "This is a fault in spexc.",
      });
      continue;
    }
    const decided = flow === "acts" ? `a call of ${tool}, which acts` : `where ${tool} sends private data`;
    report("proof-failed", span, `Untrusted text can decide ${decided}.`, {
      help: "Only a written guard counts: `approve`, `allow`, or a `requires` on a `tool` step, whose condition rests on trusted text.",
    });
  }
  return leaks.length > 0;
}
