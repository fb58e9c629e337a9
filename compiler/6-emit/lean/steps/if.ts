import type { IfStep } from "../../../3-ir/step.js";
import { emitCondition } from "../expressions.js";
import { readsOf, type Scope } from "../file.js";
import { emitBranches } from "../statements.js";
import { branchOn, stacked } from "../text.js";

export function emitIf(scope: Scope, step: IfStep): string[] {
  const reads = readsOf(scope, [step.condition]);
  const test = branchOn(step.span, emitCondition(scope, step.condition), reads);
  return [stacked(test, ...emitBranches(scope, step))];
}
