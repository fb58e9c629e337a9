import { Parser, type Syntax } from "../../../1-parse/expression.js";
import type { LocatedText } from "../../../1-parse/scalar-text.js";
import { ExpressionSyntaxError, type Range } from "../../../1-parse/tokens.js";
import { readOf } from "../../../3-ir/chatbot/references.js";
import { apply, invalid, type Expression } from "../../../3-ir/expression.js";
import type { Scope } from "../scope.js";
import { lowerTemplate } from "../template.js";
import { lowerComparison } from "./comparison.js";
import { Scanner } from "./scanner.js";

/** Text with any of these is an expression. It is an error if it does not parse, and never prose for a model. */
const FORMAL = [
  /[=<>≤≥≠＜＞]|&&|\|\||\w\((?!s\))|^\s*!/,
  /\buser\s+claims?(?:\s+that|:)?\s*["'“”]/i,
  /\buser\s+click(?:s|ed)?\b/i,
  /\S\.(?:success|succeed|error)\b/,
  /\b(?:None(?! of\b)|True|False)\b/,
  /^[\s(]*(?:not\s+)?(?:[\w.-]*|\$\{[^{}]*\})[\s)]*$/,
];

/** Each captures the subject of a test that ADL does not have, such as `size in ["S", "M"]`. */
const BESIDE_A_VALUE = [
  /^(.{1,100}?)\s(?:(?:not )?in|is(?: not)?|contains|equals|matches|(?:starts|ends) ?with)\s+["'[(\d]/,
  /^(?:"[^"]*"|'[^']*') (?:not )?in (.+)/,
];

export function lowerCondition(scope: Scope, source: LocatedText): Expression {
  const { text } = source;
  const span = source.spanOf(0, text.length);
  if (!FORMAL.some((pattern) => pattern.test(text)) && !isMadeOfArgs(scope, source))
    return readOf({ kind: "prose", span, text: lowerTemplate(scope, { ...source, text: text.trimEnd() }) });
  try {
    return lowerExpression(scope, source);
  } catch (error) {
    if (!(error instanceof ExpressionSyntaxError)) throw error;
    const { start, end } = error.range;
    scope.report(
      "condition-invalid",
      source.spanOf(start, end),
      `This condition cannot be read: ${error.message}.`,
      {
        help:
          'Write a comparison such as `age >= 18`, `re.match("...", arg)`, `name.success`, `the user claims "..."` or ' +
          '`the user clicks "..."`, and combine them with and, or and not. Prose for the model stands alone, with no operator.',
      },
    );
    return invalid(span);
  }
}

function lowerExpression(scope: Scope, source: LocatedText): Expression {
  const { tokens, operands, tests } = new Scanner(scope, source);
  const lower = (syntax: Syntax): Expression => {
    const span = source.spanOf(syntax.start, syntax.end);
    if (syntax.kind === "group") return lower(syntax.inner);
    if (syntax.kind === "unary") return apply("not", [lower(syntax.operand)], span);
    if (syntax.kind !== "binary") return tests.get(syntax.start) ?? lowerOutcome(scope, source, syntax);
    const { operator, left, right } = syntax;
    if (operator === "and" || operator === "or") return apply(operator, [lower(left), lower(right)], span);
    const [first, second] = [operands.get(left.start), operands.get(right.start)];
    return first && second ? lowerComparison(scope, first, operator, second, span) : invalid(span);
  };
  // The scanner's limit on words bounds the depth.
  return lower(new Parser(tokens, source.text.trimEnd().length, Infinity).parse());
}

/** An operand that is compared with nothing must be `name.success` or `name.error`. */
function lowerOutcome(scope: Scope, source: LocatedText, { start, end }: Range): Expression {
  const written = source.text.slice(start, end);
  const [, name, word] = /^(.+)\.(success|succeed|error)$/s.exec(written) ?? [];
  if (name === undefined)
    throw new ExpressionSyntaxError(`\`${written}\` is not compared with anything`, { start, end });
  const span = source.spanOf(start, start + name.length);
  const callee = scope.callee(name, span);
  if (!callee && !scope.isCalled(name)) scope.reportCallee(name, span);
  return readOf({
    kind: "outcome",
    callee: callee ?? { kind: "function", name, span },
    outcome: word === "error" ? "error" : "success",
    span: source.spanOf(start, end),
  });
}

/** Such as `paid and shipped`, `size in ["S", "M"]` or `payment failed`. */
function isMadeOfArgs(scope: Scope, source: LocatedText): boolean {
  const isArg = (words: string): boolean => scope.find(words.trim(), source.spanOf(0, 0)) !== undefined;
  const subjects = BESIDE_A_VALUE.flatMap((pattern) => pattern.exec(source.text)?.[1] ?? []);
  // A model is not told how a call went.
  const [, callee] =
    /^(\S+) (?:succeed(?:s|ed)|fail(?:s|ed)|(?:is|was) successful)\.?\s*$/.exec(source.text) ?? [];
  if (subjects.some(isArg) || (callee !== undefined && scope.isCalled(callee))) return true;
  return source.text
    .split(/\b(?:and|or|not)\b|[()]/i)
    .filter((part) => part.trim() !== "")
    .every(isArg);
}
