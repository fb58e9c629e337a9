import { unwrapped, type Expression, type Variable } from "../../../3-ir/expression.js";
import type { Step, ToolStep } from "../../../3-ir/step.js";
import { ANY, fieldIn, isFreeText, isSubtype, mayFit, showType, type Type } from "../../../3-ir/types.js";
import { savedBy } from "../../../3-ir/walk.js";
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

/** The type that each source of a variable, or of a field of one, declares. It is `any` where there is none. */
function declaredTypes(scope: Scope, value: Expression): Type[] {
  if (value.kind === "field")
    return declaredTypes(scope, value.of).map((owner) => {
      const field = fieldIn(owner, value.name);
      return field && !field.isOptional ? field.type : ANY;
    });
  const { visit, analysis, flow, writers } = scope.file;
  if (value.kind !== "read" || flow.factAt(value)?.gap) return [];
  const { variable } = value;
  const inputs = analysis.liveness.inputsOf(visit.workflow);
  return [
    ...inputs.filter((input) => input.variable === variable).map(({ type }) => type),
    ...(writers.get(variable) ?? []).map((step) => typeSaved(step, variable)),
  ];
}

function typeSaved(step: Step, variable: Variable): Type {
  const target = savedBy(step);
  if (!target?.variables.includes(variable) || target.computedName) return ANY;
  return (step.kind === "model" ? step.output?.type : step.kind === "tool" && checkedResultOf(step)) || ANY;
}

/** What the runtime has checked of a tool's result. */
function checkedResultOf({ type }: ToolStep): Type {
  return type && !type.isResultUnchecked ? type.returns : ANY;
}
