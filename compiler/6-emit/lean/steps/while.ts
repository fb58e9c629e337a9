import { constantOf } from "../../../3-ir/constant.js";
import type { WhileStep } from "../../../3-ir/step.js";
import { writtenIn } from "../../../3-ir/walk.js";
import { emitLoopLimit } from "../bounds.js";
import { idOf, readsOf, type Scope } from "../file.js";
import { emitRuledOut, testOf } from "../rulings.js";
import { emitSet } from "../saving.js";
import { emitSteps } from "../statements.js";
import { applied, branchOn, site, stacked } from "../text.js";

export function emitWhile(scope: Scope, step: WhileStep): string[] {
  const { file } = scope;
  const { span, condition, max } = step;
  const start = max && constantOf(max) === undefined ? [emitSet(scope, step, { reads: [max] }, [])] : [];
  const [test, reads] = [testOf(scope, condition), readsOf(scope, [condition])];
  const testing = test.truth
    ? stacked(branchOn(span, test.term, reads), ".skip", emitRuledOut(step, [[test, false]]))
    : applied(".breakUnless", site(span), reads, test.term);
  const iteration = [
    ...(file.marks?.testing(step) ?? []),
    testing,
    ...emitSteps({ ...scope, prefix: "" }, step.body),
  ];
  if (!test.truth && scope.decisions.get(step)?.hasFirstIteration) file.leaveUnproved(writtenIn(step.body));
  return [
    ...start,
    stacked(applied(".loop", idOf(scope, step), emitLoopLimit(scope, step)), file.block(iteration)),
  ];
}
