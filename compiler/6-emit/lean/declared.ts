import type { Expression, Variable } from "../../3-ir/expression.js";
import type { Step, ToolStep } from "../../3-ir/step.js";
import { ANY, fieldIn, type Type } from "../../3-ir/types.js";
import { savedBy } from "../../3-ir/walk.js";
import type { Scope } from "./file.js";

/** The type that each source of a variable, or of a field of one, declares. It is `any` where there is none. */
export function declaredTypes(scope: Scope, value: Expression): Type[] {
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
export function checkedResultOf({ type }: ToolStep): Type {
  return type && !type.isResultUnchecked ? type.returns : ANY;
}
