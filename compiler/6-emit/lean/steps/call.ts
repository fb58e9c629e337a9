import { readsIn } from "../../../3-ir/expression.js";
import type { CallStep } from "../../../3-ir/step.js";
import { stepsIn } from "../../../3-ir/walk.js";
import { sizesOfType } from "../bounds.js";
import { emitCondition, emitExpression, emitValue, factsOf, shownToBeText } from "../expressions.js";
import { idOf, type Scope } from "../file.js";
import { emitModules, emitPreconditions, staysAsItIs } from "../modules.js";
import { emitEffect } from "../saving.js";
import { applied } from "../text.js";

export function emitCall(scope: Scope, step: CallStep): string[] {
  const callees = scope.file.visit.calleesOf(step);
  const action = applied(".call", idOf(scope, step), emitModules(scope, step, callees));
  const calling = emitEffect(scope, step, { action, facts: factsOfResult(scope, step) });
  const calls = [...step.modules].map(([path, module]) => ({
    module,
    given: step.arguments,
    isOpen: step.spread !== undefined,
    when:
      step.selector && applied(".binary", ".equals", emitExpression(scope, step.selector), emitValue(path)),
  }));
  return [...emitPreconditions(scope, step, calls, callees), ...calling];
}

/** What the runtime has checked of a call's result, by the time that the caller has it. */
function factsOfResult(scope: Scope, step: CallStep): string[] {
  const [module] = step.modules.values();
  if (!module || step.selector) return [];
  const { typing } = scope.file.analysis.types;
  const declared = module.returns?.type;
  const steps = stepsIn(module.body);
  const results = steps.flatMap((each) => (each.kind === "return" ? [each.value] : []));
  const isKept = !declared || results.every((value) => staysAsItIs(typing.of(value), declared));
  const [first] = results;
  const result =
    first?.kind === "read" && first.variable.role === "builtin" && first.variable.name === "result"
      ? first.variable
      : undefined;
  const promised = steps.flatMap((each) => {
    if (each.kind !== "contract" || each.role !== "ensures") return [];
    const { condition } = each;
    const reads = readsIn([condition]);
    const isAboutResult = reads.length > 0 && reads.every(({ variable }) => variable === result);
    return isAboutResult && (isKept || (shownToBeText(condition) && declared.kind === "string"))
      ? [emitCondition(scope, condition, () => ".answer")]
      : [];
  });
  return [...(declared ? [...factsOf(declared), ...sizesOfType(scope.file, declared)] : []), ...promised];
}
