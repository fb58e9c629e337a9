/** Says where the theorem about untrusted text fails. */

import type { Named } from "../../compiler/1-parse/source.js";
import type { Sink } from "../../compiler/4-analyze/flows/index.js";
import type { LeanProgram } from "../../compiler/6-emit/lean/index.js";
import type { Report } from "../../compiler/diagnostics/diagnostic.js";
import { printed, type Message } from "./lean.js";
import { spanAt } from "./positions.js";

/** A line of `Program.reportLeaks`. */
type Leak = [module: number, line: number, column: number, flow: Sink["flow"] | "unmarked", tool: number[]];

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
    const tool = String.fromCodePoint(...points);
    if (flow !== "unmarked") reportLeak(flow, { name: tool, span }, report);
    else
      report("proof-failed", span, `The flow equations do not cover ${tool ? `\`${tool}\`` : "this"}.`, {
        help: "This is a fault in spexc, and not in the program. Please report it.",
      });
  }
  return leaks.length > 0;
}

export function reportLeak(flow: Sink["flow"], { name, span }: Named, report: Report): void {
  const decided =
    flow === "acts" ? `a call of \`${name}\`, which acts` : `where \`${name}\` sends private data`;
  report("proof-failed", span, `Untrusted text can decide ${decided}.`, {
    help: "The proof counts only a written guard, such as `approve` or `allow`, whose condition rests on trusted text.",
  });
}
