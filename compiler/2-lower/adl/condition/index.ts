import type { LocatedText } from "../../../1-parse/scalar-text.js";
import { ExpressionSyntaxError } from "../../../1-parse/tokens.js";
import type { Condition } from "../../../3-ir/chatbot/index.js";
import type { Scope } from "../scope.js";
import { lowerTemplate } from "../template.js";
import { parseCondition } from "./parser.js";

/** Text with any of these is meant to be worked out, so it is an error if it cannot be, and never prose for a model. */
const FORMAL = [
  /[=<>≤≥≠＜＞]|&&|\|\||\w\((?!s\))|^\s*!/,
  /\buser\s+claims?(?:\s+that|:)?\s*["'“”]/i,
  /\buser\s+click(?:s|ed)?\b/i,
  /\S\.(?:success|succeed|error)\b/,
  /\b(?:None(?! of\b)|True|False)\b/,
  /^[\s(]*(?:not\s+)?(?:[\w.-]*|\$\{[^{}]*\})[\s)]*$/,
];

/** What each finds is tested against a value that is written out. */
const BESIDE_A_VALUE = [
  /^(.{1,100}?)\s(?:(?:not )?in|is(?: not)?|contains|equals|matches|(?:starts|ends) ?with)\s+["'[(\d]/,
  /^(?:"[^"]*"|'[^']*') (?:not )?in (.+)/,
];

export function lowerCondition(scope: Scope, source: LocatedText): Condition {
  const { text } = source;
  const span = source.spanOf(0, text.length);
  if (!FORMAL.some((pattern) => pattern.test(text)) && !isMadeOfArgs(scope, source))
    return { kind: "prose", span, text: lowerTemplate(scope, { ...source, text: text.trimEnd() }) };
  try {
    return parseCondition(scope, source);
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
    return { kind: "prose", span, text: [] };
  }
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
