import { childrenOf, type Expression, type Variable } from "../../3-ir/expression.js";
import { operationNamed } from "../../3-ir/operations.js";
import type { Step } from "../../3-ir/step.js";
import { describe } from "../../3-ir/steps/index.js";
import { isNumeric } from "../../3-ir/types.js";
import type { Typing } from "../../3-ir/typing.js";
import { hasControl, savedBy } from "../../3-ir/walk.js";

/** A variable that a value holds, or with a `path` such as `a.b.`, one of its fields. */
export interface Copy {
  readonly variable: Variable;
  readonly path: string;
}

/** What an expression's value may hold, judging by its syntax. */
export function copiesIn(expression: Expression, typing: Typing): Copy[] {
  const type = typing.of(expression);
  const within = (parts: readonly Expression[]): Copy[] => parts.flatMap((part) => copiesIn(part, typing));
  if (isNumeric(type) || type.kind === "boolean") return [];
  switch (expression.kind) {
    case "read":
      return expression.variable.role === "conversation" ? [] : [{ variable: expression.variable, path: "" }];
    case "field":
      return within([expression.of]).map((copy) => ({ ...copy, path: `${copy.path}${expression.name}.` }));
    case "conditional":
      return within([expression.whenTrue, expression.whenFalse]);
    case "comprehension": {
      typing.bind(expression);
      const [source, element] = [within([expression.source]), within([expression.element])];
      const own = element.filter(({ variable }) => variable === expression.binding);
      const outer = element.filter((copy) => !own.includes(copy));
      return [...source, ...(overlap(own) ? source : []), ...outer];
    }
    case "literal":
    case "env":
    case "text":
    case "list":
    case "map":
    case "apply":
    case "invalid":
      return within(childrenOf(expression).slice(0, isPassing(expression) ? 1 : undefined));
  }
}

/** Whether something is among them twice. */
export function overlap(copies: readonly Copy[]): boolean {
  return copies.some((a, first) =>
    copies.some((b, second) => first !== second && a.variable === b.variable && b.path.startsWith(a.path)),
  );
}

function isPassing(expression: Expression): boolean {
  return expression.kind === "apply" && operationNamed(expression.operation).neverGrows === true;
}

/** Whether the value can be larger than all that it is made of. */
export function grows(expression: Expression): boolean {
  if (expression.kind === "conditional") return grows(expression.whenTrue) || grows(expression.whenFalse);
  if (expression.kind === "read") return false;
  // A comprehension that repeats an outer value counts its elements itself.
  if (expression.kind === "comprehension") return grows(expression.source) || grows(expression.element);
  const [first] = childrenOf(expression);
  return expression.kind === "field" || isPassing(expression) ? first !== undefined && grows(first) : true;
}

/** The operands from which a step computes its result, if it has one and neither suspends nor has blocks. */
export function computedFrom(step: Step): Expression[] {
  const { blocks, canSuspend, operands } = describe(step);
  const hasResult = step.previous ?? savedBy(step) ?? hasControl(step, "yield", "return");
  return hasResult && !blocks && !canSuspend ? operands(step).filter((operand) => operand !== undefined) : [];
}
