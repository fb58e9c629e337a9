import { constantOf } from "../../../3-ir/constant.js";
import type { WhileStep } from "../../../3-ir/step.js";
import { emitCondition } from "../expressions.js";
import { idOf, readsOf, type Scope } from "../file.js";
import { emitSet } from "../saving.js";
import { emitSteps } from "../statements.js";
import { applied, site, stacked } from "../text.js";

export function emitWhile(scope: Scope, step: WhileStep): string[] {
  const { file } = scope;
  const at = site(step.span);
  const isMaxKnown = !step.max || constantOf(step.max) !== undefined;
  const test = [
    ...(file.marks?.testing(step) ?? []),
    applied(".breakUnless", at, readsOf(scope, [step.condition]), emitCondition(scope, step.condition)),
    ...(isMaxKnown ? [] : [applied(".mayBreak", at)]),
  ];
  const body = emitSteps({ ...scope, prefix: "" }, step.body);
  // A loop that always runs at least once is tested after each iteration instead.
  const iteration = scope.decisions.get(step)?.hasFirstIteration
    ? [stacked(".continuable", file.block(body)), ...test]
    : [...test, ...body];
  const limit = file.table.bound(file.visit.iterationsOf(step));
  return [
    ...(step.max && !isMaxKnown ? [emitSet(scope, step, { reads: [step.max] }, [])] : []),
    stacked(applied(".loop", idOf(scope, step), limit), file.block(iteration)),
  ];
}
