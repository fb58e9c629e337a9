import { describe, isSame, numberIn, type Value } from "../../../../runtime/core/index.js";
import { textOf } from "../../../1-parse/source.js";
import { declaredTypeOf } from "../../../3-ir/chatbot/references.js";
import type { Expression } from "../../../3-ir/expression.js";
import {
  choicesOf,
  holds,
  isCollection,
  isFreeText,
  isNumeric,
  mayFit,
  showType,
  valuesOfType,
  type Type,
} from "../../../3-ir/types.js";
import type { Report } from "../../../diagnostics/diagnostic.js";
import { suggest } from "../../../diagnostics/suggest.js";
import { withoutLimits } from "../../../3-ir/limits.js";

/** Reports a comparison that the type of an arg in it decides. */
export function checkCompared(
  report: Report,
  operands: readonly [Expression, Expression],
  isOrder: boolean,
): void {
  const [arg, other] = declaredTypeOf(operands[0]) ? operands : [operands[1], operands[0]];
  const [type, otherType] = [declaredTypeOf(arg), declaredTypeOf(other)];
  if (!type || type.kind === "any" || type.kind === "union") return;
  const start = `\`${textOf(arg.span)}\` is ${showType(type)}`;
  const value = other.kind === "literal" ? other.value : null;
  if (isOrder && (isCollection(type) || type.kind === "boolean"))
    report("type-mismatch", arg.span, `${start}, which has no order.`);
  else if (otherType && !mayFit(withoutLimits(type), withoutLimits(otherType)))
    report("type-mismatch", other.span, `${start}, but this is ${showType(otherType)}.`);
  else if (value === null || isFreeText(type)) return;
  else if (
    isOrder &&
    !mayEqual(withoutLimits(type), value) &&
    !(isNumeric(type) && typeof value === "number")
  )
    report("type-mismatch", other.span, `${start}, so it cannot be ordered against ${describe(value)}.`);
  else if (!isOrder && !mayEqual(type, value)) {
    const choices = choicesOf(type);
    const details = choices && typeof value === "string" ? suggest(value, choices) : undefined;
    report("comparison-impossible", other.span, `${start}, so it is never ${describe(value)}.`, details);
  }
}

function mayEqual(type: Type, value: Value): boolean {
  const read = isNumeric(type) && typeof value === "string" ? (numberIn(value) ?? value) : value;
  return valuesOfType(type)?.some((each) => isSame(each, value)) ?? holds(type, read);
}
