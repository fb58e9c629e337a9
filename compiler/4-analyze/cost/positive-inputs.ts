import { constantOf } from "../../3-ir/constant.js";
import type { Expression, Variable } from "../../3-ir/expression.js";
import { preconditionsOf } from "../../3-ir/walk.js";
import type { Workflow } from "../../3-ir/workflow.js";

/** The integer inputs that the file's own `requires` keeps above 0, as `breadth >= 1` does. */
export function positiveInputsOf(workflow: Workflow): Variable[] {
  const shown = preconditionsOf(workflow).flatMap(({ condition }) => shownPositive(condition));
  return workflow.parameters.flatMap(({ variable, type }) =>
    type.kind === "integer" && shown.includes(variable) ? variable : [],
  );
}

function shownPositive(condition: Expression): Variable[] {
  if (condition.kind !== "apply") return [];
  const { operation, operands } = condition;
  if (operation === "and") return operands.flatMap(shownPositive);
  if (!/^[<>]=?$/.test(operation)) return [];
  const [low, high] = operation.startsWith("<") ? operands : operands.toReversed();
  const least = low && constantOf(low);
  const isAboveZero = typeof least === "number" && (operation.endsWith("=") ? least > 0 : least >= 0);
  return isAboveZero && high?.kind === "read" ? [high.variable] : [];
}
