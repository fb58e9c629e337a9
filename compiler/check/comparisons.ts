import { equals, isPlainText, numberIn, show, type Value } from "../../runtime/core/index.js";
import { suggest } from "../diagnostics/suggest.js";
import { constantOf } from "../ir/constant.js";
import type { Expression, ExpressionOf } from "../ir/expression.js";
import { isMapLike, isNumeric, showType, type Type } from "../ir/types.js";
import type { Subject } from "./analysis.js";
import { nameOf, presentType } from "./expect.js";

/** A test for equality or membership can come out either way, and its bare words mean what they seem to. */
export function checkComparison(subject: Subject, { operation, operands }: ExpressionOf<"apply">): void {
  const [left, right] = operands;
  if (!left || !right) return;
  if (operation === "isIn" && right.kind === "list")
    for (const item of right.items) checkSide(subject, left, item);
  if (operation !== "equals") return;
  checkSide(subject, left, right);
  checkSide(subject, right, left);
}

function checkSide({ flow, report }: Subject, tested: Expression, other: Expression): void {
  const word = constantOf(other);
  // An optional field is `None` when it is absent.
  const type = word === null ? flow.typing.of(tested) : presentType(flow.typing, tested);
  const words = type.kind === "enum" ? type.values : [];
  if (other.kind === "read" && words.includes(other.variable.name) && flow.typing.of(other).kind !== "enum") {
    const { name } = other.variable;
    report(
      "condition-word",
      other.span,
      `\`${name}\` is read as the variable, though it is also a word that ${nameOf(tested)} may be.`,
      { help: "If it is text, put quotes around it. Otherwise rename the variable." },
    );
  } else if (other.kind === "literal" && other.resembles && !words.includes(show(other.value))) {
    report(
      "condition-word",
      other.span,
      `\`${show(other.value)}\` names no variable, so it is compared as text.`,
      {
        help: `Did you mean \`${other.resembles}\`? If it is text, put quotes around it.`,
        replacement: other.resembles,
      },
    );
  } else if (word !== undefined && constantOf(tested) === undefined && !canEqual(type, word)) {
    const claim =
      type.kind === "enum"
        ? `is never \`${show(word)}\` here`
        : `is ${isNumeric(type) ? "a number" : `of type ${showType(type)}`}, so it is never \`${show(word)}\``;
    report("comparison-impossible", other.span, `${nameOf(tested)} ${claim}.`, {
      help: helpFor(type, show(word)),
    });
  }
}

function helpFor(type: Type, word: string): string | undefined {
  if (/^(null|none|nil)$/.test(word)) return "An absent value is `None`.";
  if (type.kind === "boolean") return "Compare it with `true` or `false`.";
  return type.kind === "enum" ? suggest(word, type.values).help : undefined;
}

function canEqual(type: Type, value: Value): boolean {
  if (type.kind === "enum") return type.values.some((each) => equals(each, value));
  if (type.kind === "boolean") return equals(true, value) || equals(false, value);
  if (isNumeric(type)) return numberIn(value) !== undefined;
  if (type.kind !== "list" && !isMapLike(type)) return true;
  // Text that holds a literal is compared with the printed form.
  return typeof value === "string" ? !isPlainText(value) : typeof value === "object";
}
