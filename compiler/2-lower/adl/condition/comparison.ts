import { lookUp, show } from "../../../../runtime/core/index.js";
import { textOf, type Span } from "../../../1-parse/source.js";
import { readOf, referenceIn, typeOfReference } from "../../../3-ir/chatbot/references.js";
import { apply, literal, type Expression } from "../../../3-ir/expression.js";
import { didYouMean } from "../../../diagnostics/suggest.js";
import type { Scope } from "../scope.js";
import { checkCompared } from "./types.js";

export interface Operand {
  readonly value: Expression;
  /** Present if it is bare text that names no arg. */
  readonly word?: string;
}

const NEARLY_CONSTANTS: Readonly<Record<string, string>> = {
  true: "True",
  false: "False",
  none: "None",
  null: "None",
  nil: "None",
  undefined: "None",
  empty: "None",
  blank: "None",
};
/** Symbols and words that nobody puts in a value without quotes, as in `[]`, `age+1` or `large but not vip`. */
const UNLIKE_TEXT = /[\]}#*+]|[.;:]$|^\$|^\d[\d_]*[_e]\d+$|\s(?:but|if|unless|when)\s/;

export function lowerComparison(
  scope: Scope,
  left: Operand,
  operator: string,
  right: Operand,
  span: Span,
): Expression {
  const operands = resolveOperands(scope, left, operator, right, span);
  // What a function declares as a string is never compared as a number.
  const text = operands.map(referenceIn).find((each) => each && typeOfReference(each).origin === "declared");
  if (text && operands.some((each) => each.kind === "literal" && typeof each.value === "number")) {
    const message = `\`${textOf(text.span)}\` is a string, but it is compared with a number.`;
    const fix =
      text.kind === "arg" && !text.declared ? "Have the function return a number" : "Compare a number";
    const help = `${fix}, or put quotes around the other side.`;
    scope.report("string-as-number", text.span, message, { help });
  }
  checkCompared(scope.report, operands, /[<>]/.test(operator));
  if (operator === "<" || operator === "<=" || operator === ">" || operator === ">=")
    return apply(operator, [apply(text ? "orderText" : "order", operands, span), literal(0, span)], span);
  const [first, second] = operands;
  if (first.kind === "read" && second.kind === "literal" && second.value === null)
    return apply(operator === "==" ? "===" : "!==", operands, span);
  const isSame = apply(text ? "isSameText" : "isSame", operands, span);
  return operator === "==" ? isSame : apply("not", [isSame], span);
}

/** Bare text is a string, as in `size == large`, unless it looks like a mistake for an arg. */
function resolveOperands(
  scope: Scope,
  left: Operand,
  operator: string,
  right: Operand,
  span: Span,
): [Expression, Expression] {
  const hasArg = [left, right].some(({ value }) => value.kind === "read");
  const words = [left, right].filter(({ word }) => word !== undefined);
  const suspect =
    words.find(({ word = "" }) => scope.isMeantAsReference(word)) ??
    (hasArg && /[=!]=/.test(operator)
      ? undefined
      : (words.find(({ word = "" }) => scope.meantBy(word)) ?? words[0]));

  const resolve = (operand: Operand, other: Operand): Expression => {
    const { word, value } = operand;
    if (word === undefined) return value;
    if (operand === suspect) return readOf(scope.reference(word, value.span));
    if (!suspect) checkWord(scope, word, value.span, other);
    return value;
  };
  for (const { value } of [left, right]) reportOutcomeAsField(scope, value);
  if (words.length === 0 && !hasArg) reportConstants(scope, [left, right], span);
  return [resolve(left, right), resolve(right, left)];
}

function checkWord(scope: Scope, word: string, span: Span, other: Operand): void {
  const meant = lookUp(NEARLY_CONSTANTS, word.toLowerCase()) ?? scope.meantBy(word);
  const compared = referenceIn(other.value);
  if (meant !== undefined && !(compared?.kind === "arg" && compared.name === meant)) {
    scope.report("condition-word", span, `\`${word}\` names no arg, so it is compared as text.`, {
      help: `Did you mean \`${meant}\`? If it is text, put quotes around it.`,
      replacement: meant,
    });
  } else if (UNLIKE_TEXT.test(word) || scope.isDeclared(word.replace(/[-/][\d.]+$/, ""))) {
    scope.report("condition-word", span, `\`${word}\` is compared as text.`, {
      help: "If it is text, put quotes around it.",
    });
  }
}

function reportConstants(scope: Scope, operands: readonly Operand[], whole: Span): void {
  const [quotedArg] = operands.flatMap(({ value }) => {
    const meant = value.kind === "literal" ? scope.argNamed(show(value.value)) : undefined;
    return meant === undefined ? [] : { span: value.span, details: didYouMean(meant) };
  });
  const message = "Neither side is an arg, so this always has the same answer.";
  scope.report("comparison-impossible", quotedArg?.span ?? whole, message, quotedArg?.details);
}

/** `pay.success` alone is an outcome. In a comparison it is a field of what the function returned. */
function reportOutcomeAsField({ directory, report }: Scope, operand: Expression): void {
  const reference = referenceIn(operand);
  if (reference?.kind !== "arg" || !/^(success|error)$/.test(reference.name)) return;
  const { owner, name, span } = reference;
  const found = directory.agents.has(owner) ? undefined : directory.library.find(owner);
  if (found?.kind === "python" && !found.sets.includes(name))
    report("arg-never-set", span, `\`${owner}\` returns no \`${name}\` that this could be compared with.`, {
      help: `To test how the call went, write \`${owner}.${name}\` alone.`,
    });
}
