import { unwrapped } from "../../../3-ir/expression.js";
import type { ToolStep } from "../../../3-ir/step.js";
import { isFreeText, isSubtype, mayFit, showType } from "../../../3-ir/types.js";
import { checkedResultOf, declaredTypes } from "../declared.js";
import { emitExpression, factsOf } from "../expressions.js";
import { idOf, type Scope } from "../file.js";
import { requirement } from "../modules.js";
import { emitEffect } from "../saving.js";
import { applied, quoted } from "../text.js";

export function emitToolStep(scope: Scope, step: ToolStep): string[] {
  const action = applied(".tool", idOf(scope, step), quoted(step.tool.name));
  const calling = emitEffect(scope, step, { action, facts: factsOf(checkedResultOf(step)) });
  return [...emitToolObligations(scope, step), ...calling];
}

/**
 * What a step must prove about its arguments before it may call the tool: that each is of its parameter's kind.
 * This is required only where declared types decide it. Any other argument is converted or refused at run time.
 */
function emitToolObligations(scope: Scope, step: ToolStep): string[] {
  const { typing } = scope.file.flow;
  return step.arguments.flatMap(({ name, value: written }) => {
    const wanted = step.type?.parameters.get(name)?.type;
    // A tool that takes text is given any other value in its printed form.
    if (!wanted || isFreeText(wanted)) return [];
    const value = unwrapped(written);
    if (value.kind !== "read" && value.kind !== "field") return [];
    const types = declaredTypes(scope, value);
    const isSure = types.length > 0 && types.every((type) => isSubtype(type, wanted));
    // The checks refuse an argument that cannot fit, and Lean must refuse it too.
    if (!isSure && mayFit(typing.of(value), wanted)) return [];
    const [kind] = factsOf(wanted, emitExpression(scope, value));
    const [owner, type] = [step.tool.name, showType(wanted)];
    return kind ? [requirement(step.span, owner, `${name} is ${type}`, `${name}: ${type}`, kind)] : [];
  });
}
