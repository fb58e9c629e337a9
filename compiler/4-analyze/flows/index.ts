/** Where untrusted text can decide a call that acts, or where private data is sent. */

import type { Start } from "../../../runtime/core/index.js";
import type { LabelDeclaration } from "../../3-ir/trust.js";
import type { Analysis } from "../index.js";
import { ProgramEquations } from "./equations.js";
import { solve, type Solution, type UnguardedFlow } from "./solve.js";

export type * from "./cells.js";
export type { Link } from "./labels.js";
export { isVerdict } from "./verdicts.js";
export { ProgramEquations, solve, type Solution, type UnguardedFlow };

/** With `WIDEST_START`, these are all that any run can have. */
export function unguardedFlows(
  analysis: Analysis,
  start: Start,
  supposed?: readonly LabelDeclaration[],
): readonly UnguardedFlow[] {
  const equations = new ProgramEquations(analysis, start, supposed);
  return mayHaveFlows(equations) ? solve(equations.entry).flows : [];
}

/** Whether the program has both ends of a flow. It is cheap, since it asks for no equation. */
export function mayHaveFlows({ analysis, tools }: ProgramEquations): boolean {
  const declared = analysis.program.workflows.flatMap(({ labels }) => labels ?? []);
  const has = (label: "untrusted" | "private" | "acts" | "sends"): boolean =>
    [...tools.values()].some((each) => each[label]) || declared.some(({ key }) => key === label);
  return has("untrusted") && (has("acts") || (has("sends") && has("private")));
}
