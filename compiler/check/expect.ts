import { describe, isPlainText, numberIn } from "../../runtime/core/index.js";
import type { Label } from "../diagnostics/diagnostic.js";
import { suggest } from "../diagnostics/suggest.js";
import { constantOf } from "../ir/constant.js";
import type { Expression } from "../ir/expression.js";
import type { OperandKind } from "../ir/operations.js";
import { holds, isMapLike, isNumeric, isText, isUnknown, mayFit, showType, type Type } from "../ir/types.js";
import { textOf } from "../syntax/source.js";
import type { Subject } from "./analysis.js";

const NEEDS: Partial<Record<OperandKind, { noun: string; accepts: (type: Type) => boolean }>> = {
  number: {
    noun: "a number",
    accepts: (type) =>
      isNumeric(type) ||
      type.kind === "boolean" ||
      (type.kind === "enum" && type.values.some((value) => numberIn(value) !== undefined)),
  },
  list: { noun: "a list", accepts: ({ kind }) => kind === "list" },
  iterable: { noun: "a list or a map", accepts: (type) => type.kind === "list" || isMapLike(type) },
  map: { noun: "a map", accepts: isMapLike },
  container: {
    noun: "a text, a list or a map",
    accepts: (type) => type.kind === "list" || isMapLike(type) || isText(type),
  },
};

export function expectKind({ flow, report }: Subject, value: Expression, kind: OperandKind): void {
  const need = NEEDS[kind];
  const type = flow.typing.of(value);
  // Text that an operation made, such as a piece of a `split`, may well be digits.
  const mayBeDigits =
    kind === "number" &&
    type.kind === "string" &&
    value.kind === "apply" &&
    !/^(unpack|literalOrText)$/.test(value.operation);
  if (!need || isUnknown(type) || need.accepts(type) || mayBeDigits) return;
  report(
    "type-mismatch",
    value.span,
    `${nameOf(value, true)} is of type ${showType(type)}, but ${need.noun} is needed here.`,
    {
      help:
        kind === "iterable" && isNumeric(type)
          ? "To loop that many times, write `range(...)` around it."
          : undefined,
    },
  );
}

/** `what` starts the sentence, as in "The result". */
export function expectType(
  subject: Subject,
  value: Expression,
  wanted: Type,
  what: string,
  declaration?: Label,
): void {
  const { flow, report } = subject;
  const related = declaration && [declaration];
  if (value.kind === "list" && wanted.kind === "list") {
    for (const item of value.items)
      expectType(subject, item, wanted.item, `An item of ${lowerFirst(what)}`, declaration);
    return;
  }
  const constant = constantOf(value);
  const isSettled =
    constant !== undefined &&
    (typeof constant !== "string" || isPlainText(constant)) &&
    typeof constant !== "object";
  const type = flow.typing.of(value);
  if (isSettled ? holds(wanted, constant) : mayFit(type, wanted)) return;
  const found = constant === undefined ? `of type ${showType(type)}` : describe(constant);
  const help =
    wanted.kind === "enum" && typeof constant === "string"
      ? suggest(constant, wanted.values).help
      : undefined;
  report("type-mismatch", value.span, `${what} must be of type ${showType(wanted)}, but this is ${found}.`, {
    help,
    related,
  });
}

/** How a message refers to a value. */
export function nameOf(value: Expression, startsSentence: boolean = false): string {
  const path = pathOf(value) ?? textOf(value.span);
  return path.length <= 40 && !path.includes("\n") ? `\`${path}\`` : startsSentence ? "This" : "this value";
}

function pathOf(value: Expression): string | undefined {
  if (value.kind === "read") return value.variable.name;
  if (value.kind === "apply")
    return value.operation === "unpack" && value.operands[0] ? pathOf(value.operands[0]) : undefined;
  const owner = value.kind === "field" ? pathOf(value.of) : undefined;
  return value.kind === "field" && owner !== undefined ? `${owner}.${value.name}` : undefined;
}

function lowerFirst(text: string): string {
  return text.charAt(0).toLowerCase() + text.slice(1);
}
