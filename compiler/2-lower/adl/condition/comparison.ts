import { lookUp, show } from "../../../../runtime/core/index.js";
import type { Span } from "../../../1-parse/source.js";
import type { Comparison, Condition, Operand } from "../../../3-ir/chatbot/index.js";
import { didYouMean } from "../../../diagnostics/suggest.js";
import type { Scope } from "../scope.js";

export interface Side {
  readonly operand: Operand;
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
/** Signs and words that nobody puts in a value without quotes, as in `[]`, `age+1` or `large but not vip`. */
const UNLIKE_TEXT = /[\]}#*+]|[.;:]$|^\$|^\d[\d_]*[_e]\d+$|\s(?:but|if|unless|when)\s/;

/** Bare text is a string, as in `size == large`, but only where it can have been meant as one. */
export function settleComparison(
  scope: Scope,
  left: Side,
  operator: Comparison,
  right: Side,
  span: Span,
): Condition {
  const isArg = ({ operand }: Side): boolean => operand.kind !== "literal";
  const words = [left, right].filter(({ word }) => word !== undefined);
  const suspect =
    words.find(({ word = "" }) => scope.isMeantAsReference(word)) ??
    ([left, right].some(isArg) && /[=!]=/.test(operator)
      ? undefined
      : (words.find(({ word = "" }) => scope.meantBy(word)) ?? words[0]));

  const settle = (side: Side): Operand => {
    const { word, operand } = side;
    if (word === undefined) return operand;
    if (side === suspect) return scope.reference(word, operand.span);
    const other = (side === left ? right : left).operand;
    const meant = lookUp(NEARLY_CONSTANTS, word.toLowerCase()) ?? scope.meantBy(word);
    if (!suspect && meant !== undefined && !(other.kind === "arg" && other.name === meant)) {
      scope.report("condition-word", operand.span, `\`${word}\` names no arg, so it is compared as text.`, {
        help: `Did you mean \`${meant}\`? If it is text, put quotes around it.`,
        replacement: meant,
      });
    } else if (!suspect && (UNLIKE_TEXT.test(word) || scope.isDeclared(word.replace(/[-/][\d.]+$/, "")))) {
      scope.report("condition-word", operand.span, `\`${word}\` is compared as text.`, {
        help: "If it is text, put quotes around it.",
      });
    }
    return operand;
  };
  for (const { operand } of [left, right]) reportOutcomeAsField(scope, operand);
  if (words.length === 0 && ![left, right].some(isArg)) reportConstants(scope, [left, right], span);
  return { kind: "compare", operator, left: settle(left), right: settle(right), span };
}

function reportConstants(scope: Scope, sides: readonly Side[], whole: Span): void {
  const [slip] = sides.flatMap(({ operand }) => {
    const meant = operand.kind === "literal" ? scope.argNamed(show(operand.value)) : undefined;
    return meant === undefined ? [] : { span: operand.span, details: didYouMean(meant) };
  });
  const message = "Neither side is an arg, so this always has the same answer.";
  scope.report("comparison-impossible", slip?.span ?? whole, message, slip?.details);
}

/** `pay.success` alone is an outcome. In a comparison it is a field of what the function returned. */
function reportOutcomeAsField({ directory, report }: Scope, operand: Operand): void {
  if (operand.kind !== "arg" || !/^(success|error)$/.test(operand.name)) return;
  const { owner, name, span } = operand;
  const found = directory.agents.has(owner) ? undefined : directory.library.find(owner);
  if (found?.kind === "python" && !found.sets.includes(name))
    report("arg-never-set", span, `\`${owner}\` returns no \`${name}\` that this could be compared with.`, {
      help: `To test how the call went, write \`${owner}.${name}\` alone.`,
    });
}
