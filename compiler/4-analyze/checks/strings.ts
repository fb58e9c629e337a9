import { numberIn, show } from "../../../runtime/core/index.js";
import { textOf } from "../../1-parse/source.js";
import { constantOf } from "../../3-ir/constant.js";
import { childrenOf, unwrapped, type Expression, type ExpressionOf } from "../../3-ir/expression.js";
import { comparesAsText } from "../../3-ir/origins.js";
import { isNumeric, itemType } from "../../3-ir/types.js";
import type { Details } from "../../diagnostics/diagnostic.js";
import { conversionsOf, expectKind, presentType, writtenSpan } from "./expect.js";
import { nameOf } from "./naming.js";
import type { Subject } from "./subject.js";

/** A declared string is not used as a number, in the places that the kinds of operands are too coarse for. */
export function checkStrings(subject: Subject, expression: ExpressionOf<"apply">): void {
  const { flow, report } = subject;
  const { operation, operands } = expression;
  const [first, second] = operands;
  if (!first) return;
  const isNumber = (operand: Expression): boolean => isNumeric(presentType(flow.typing, operand));
  if (operation === "sum" && itemType(flow.typing.of(first)).origin === "declared")
    report(
      "type-mismatch",
      first.span,
      `${nameOf(first, true)} holds strings, but numbers are needed here.`,
      {
        help: "Convert each, as in `sum(float(x) for x in ...)`.",
      },
    );
  if (/^m(in|ax)imum$/.test(operation) && !second && first.kind === "list" && first.items.some(isNumber))
    for (const item of first.items) expectKind(subject, item, "number");
  if (!second) return;
  if (operation === "multiply" && isString(subject, second) && flow.typing.of(first).origin !== "declared")
    expectKind(subject, second, "number");
  if (operation === "multiply" && isString(subject, first))
    warn(subject, first, "it is repeated, and not multiplied", conversionsOf(first));
  if (!/^(equals|isIn)$/.test(operation) || !comparesAsText(expression, (operand) => flow.typing.of(operand)))
    return;
  const others = operation === "isIn" && second.kind === "list" ? second.items : [second];
  const [text, number] = isNumber(first) ? [second, first] : [first, others.find(isNumber)];
  // The position in a pair of `enumerate` has the origin of its item.
  const { kind, origin } = flow.typing.of(unwrapped(text));
  if (number && !(kind === "any" && origin === "derived")) checkEquality(subject, text, number);
}

/** `{{a}} + {{b}}` is text if both are, which for two declared strings is seldom what was meant. */
export function checkKeptOperators(subject: Subject, expression: ExpressionOf<"conditional">): void {
  const { test, whenTrue, whenFalse } = expression;
  const isArithmetic =
    test.kind === "apply" &&
    test.operation === "isPlainText" &&
    whenFalse.kind === "apply" &&
    /^(add|multiply|modulo|power|floorDivide)$/.test(whenFalse.operation);
  if (!isArithmetic || subject.flow.typing.possibleBranches(expression).includes(whenFalse)) return;
  const text = childrenOf(whenTrue).find((part) => isString(subject, part));
  if (text)
    warn(subject, text, "the operator is kept as text", {
      help: "To compute, put `int(...)` or `float(...)` around each. To join them, write them side by side.",
    });
}

function checkEquality(subject: Subject, text: Expression, number: Expression): void {
  const written = textOf(number.span);
  const value = numberIn(written);
  if (value === undefined || show(value) === written) {
    warn(subject, text, "it equals a number only if it is written the same way", conversionsOf(text));
    return;
  }
  subject.report(
    "type-mismatch",
    number.span,
    `${nameOf(text, true)} is a string, but \`${written}\` is read as the number ${show(value)}.`,
    { help: "Put quotes around it, or convert the string with `float(...)`." },
  );
}

/** A constant is left out, since its author can see that it is text. */
function isString({ flow }: Subject, operand: Expression): boolean {
  const value = unwrapped(operand);
  const constant = value.kind === "read" ? flow.factAt(value)?.constant : constantOf(value);
  return flow.typing.of(value).origin === "declared" && constant === undefined;
}

function warn({ report }: Subject, text: Expression, outcome: string, details: Details): void {
  report("string-as-number", writtenSpan(text), `${nameOf(text, true)} is a string, so ${outcome}.`, details);
}
