import { lookUp } from "../../runtime/core/index.js";
import { nearest } from "../diagnostics/suggest.js";
import { apply, invalid, literal, type Expression } from "../ir/expression.js";
import { signatureOf } from "../ir/operations.js";
import { BOOLEAN } from "../ir/types.js";
import type { Syntax, SyntaxOf } from "../syntax/expression.js";
import { locate, type LocatedText } from "../syntax/scalar-text.js";
import type { Span } from "../syntax/source.js";
import { ExpressionSyntaxError } from "../syntax/tokens.js";
import type { YamlNode } from "../syntax/yaml.js";
import { visibleNames, type Context } from "./context.js";
import {
  asItem,
  DATE,
  ExpressionLowering,
  functionName,
  parseSource,
  PYTHON_CONSTANTS,
} from "./expression.js";
import { FUNCTION_NAMES, functionNamed } from "./functions.js";
import { isJoined, termsOf } from "./joined.js";
import { lonePlaceholder, lowerData, lowerTemplate, template } from "./text.js";

/** The `value` of a `set_variable`: an expression if it parses as one with no unknown bare name, else a template. */
export function lowerValue(context: Context, node: YamlNode): Expression {
  if (node.kind !== "scalar" || typeof node.value !== "string")
    return lowerData(node, (scalar) => template(context, scalar));
  const source = locate(node);
  const syntax = parseSource(source);
  const asText = (): Expression => lowerTemplate(context, source);
  if (syntax instanceof ExpressionSyntaxError || DATE.test(source.text))
    return warnIfMeantAsCall(context, source, asText());
  if (syntax.kind === "slot") {
    const text = asText();
    return apply("literalOrText", [lonePlaceholder(text) ?? text], node.span);
  }

  // A mistake counts only once the whole is known to be an expression.
  const mistakes: Parameters<Context["report"]>[] = [];
  const lowering = new ValueLowering(source);
  const expression = lowering.lower(
    { ...context, report: (...mistake) => void mistakes.push(mistake) },
    syntax,
  );
  const [bare] = lowering.bareNames;
  const isVariable = (name: string): boolean => visibleNames(context).includes(name);
  if (bare !== undefined && LOOKS_COMPUTED.test(source.text) && lowering.bareNames.every(isVariable)) {
    context.report(
      "expression-as-text",
      node.span,
      `\`${bare}\` has no braces, so this value is kept as text.`,
      {
        help: `To compute with the variable, write \`{{${bare}}}\`.`,
      },
    );
    return asText();
  }
  if (lowering.isProse) return warnIfMeantAsCall(context, source, asText());
  for (const mistake of mistakes) context.report(...mistake);

  if (isJoined(syntax, source.text)) return lowering.joinable(context, syntax, expression);
  const test = plainTextTest(syntax, source, asText);
  return test
    ? { kind: "conditional", test, whenTrue: asText(), whenFalse: expression, span: node.span }
    : expression;
}

/** Arithmetic with a number, a call, an index or a comprehension. Words with a dash or a slash between them are prose. */
const LOOKS_COMPUTED = /\s[+*]\s|\s[-/]\s+\d+\s*$|\w[([]|^\s*\[.*\sfor\s/;

class ValueLowering extends ExpressionLowering {
  isProse = false;
  readonly bareNames: string[] = [];

  override lower(context: Context, syntax: Syntax): Expression {
    // Python has no `007`, so the original kept it as text.
    if (syntax.kind === "number" && /^0+[1-9]\d*$/.test(syntax.text)) return this.prose(syntax);
    if (syntax.kind !== "call") return super.lower(context, syntax);
    const name = functionName(syntax.callee);
    const isCallable =
      name === undefined ? syntax.callee.kind === "attribute" : functionNamed(name) !== undefined;
    return isCallable ? super.lower(context, syntax) : this.prose(syntax);
  }

  protected name(_context: Context, syntax: SyntaxOf<"name" | "number" | "string">): Expression {
    const constant = lookUp(PYTHON_CONSTANTS, syntax.text);
    if (constant !== undefined) return literal(constant, this.spanOf(syntax));
    this.bareNames.push(syntax.text);
    return this.prose(syntax);
  }

  /** `{{name}}.json` is text, while `paper.title` in a comprehension and `{{papers}}[0].title` read fields. */
  protected override attribute(context: Context, syntax: SyntaxOf<"attribute">): Expression {
    let owner = syntax.of;
    while (owner.kind === "attribute") owner = owner.of;
    const isField =
      owner.kind === "name"
        ? context.bindings.has(owner.text)
        : owner.kind === "index" || owner.kind === "call";
    return isField ? super.attribute(context, syntax) : this.prose(syntax);
  }

  /** As in Python, the result is one of the operands. */
  protected logical(operator: "and" | "or", left: Expression, right: Expression, span: Span): Expression {
    const [whenTrue, whenFalse] = operator === "or" ? [left, right] : [right, left];
    const isTest = (side: Expression): boolean =>
      side.kind === "apply" && signatureOf(side.operation, []).gives === BOOLEAN;
    return isTest(left) && isTest(right)
      ? apply(operator, [left, right], span)
      : { kind: "conditional", test: left, whenTrue: asItem(whenTrue), whenFalse: asItem(whenFalse), span };
  }

  protected operand(_context: Context, syntax: Syntax, value: Expression | undefined): Expression {
    return value ? apply("unpack", [value], value.span) : this.prose(syntax);
  }

  private prose(syntax: Syntax): Expression {
    this.isProse = true;
    return invalid(this.spanOf(syntax));
  }
}

/**
 * Only a run can tell whether `{{dir}}/{{file}}` divides. Nothing but operators between placeholders is text when
 * they all hold plain text; with only `/`, `-` and `and`, as in paths and titles, one that does is enough.
 */
function plainTextTest(
  syntax: Syntax,
  source: LocatedText,
  asText: () => Expression,
): Expression | undefined {
  const { operators, leaves } = termsOf(syntax);
  const isAllSlots = leaves.every(({ kind }) => kind === "slot");
  const isPathLike = operators.every((operator) => ["/", "-", "and"].includes(operator));
  const isTight =
    !/\s/.test(source.text.trim()) && leaves.every(({ kind }) => kind === "slot" || kind === "number");
  if (
    !(isAllSlots || (isPathLike && isTight)) ||
    operators.some((operator) => /^([=!<>]=?|not)$/.test(operator))
  )
    return undefined;

  const text = asText();
  if (text.kind !== "text") return undefined;
  const slots = text.parts.filter((part) => typeof part !== "string");
  if (!isPathLike) return apply("isPlainText", slots, text.span);
  return slots
    .map((slot) => apply("isPlainText", [slot], text.span))
    .reduce((either, next) => apply("or", [either, next], text.span));
}

/** Comprehensions that did not parse, `[*{{list}}]`, `{**{{map}}}` and f-strings. */
const UNSUPPORTED_FORMS = [
  /^\s*(?:\[|\{(?!\{))[^]*\sfor\s[^]*\sin\s+\{\{/,
  /^\s*[[{](?:[^]*,)?\s*\*\*?\{\{[^]*[\]}]\s*$/,
  /^\s*f(["'])[^]*\1\s*$/,
];

/** The original silently keeps `lenn({{x}})` as text, and so must we, but not silently. */
function warnIfMeantAsCall(context: Context, source: LocatedText, text: Expression): Expression {
  const [, name] = /^\s*([\w.]+)\([^]*\{\{[^]*[)\]]\s*$/.exec(source.text) ?? [];
  const meant = name === undefined || functionNamed(name) ? undefined : nearest(name, FUNCTION_NAMES);
  if (name !== undefined || UNSUPPORTED_FORMS.some((form) => form.test(source.text))) {
    const help = meant
      ? `Did you mean \`${meant}\`?`
      : "An expression reads variables as `{{name}}`, quotes its texts, and calls only the functions that the language lists.";
    context.report(
      "expression-as-text",
      text.span,
      "This is not an expression that can be computed, so it is kept as text.",
      { help },
    );
  }
  return text;
}
