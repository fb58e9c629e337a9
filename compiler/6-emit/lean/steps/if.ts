import type { IfStep } from "../../../3-ir/step.js";
import { readsOf, type Scope } from "../file.js";
import { emitBranches, testOf } from "../rulings.js";
import { branchOn, stacked } from "../text.js";

export function emitIf(scope: Scope, step: IfStep): string[] {
  const reads = readsOf(scope, [step.condition]);
  const test = testOf(scope, step.condition);
  return [stacked(branchOn(step.span, test.term, reads), ...emitBranches(scope, step, [test]))];
}
