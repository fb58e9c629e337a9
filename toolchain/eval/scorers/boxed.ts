import { show, type Value } from "../../../runtime/core/index.js";
import { wholeNumberIn } from "./numeric.js";
import { boxedIn, undecorated } from "./stated.js";
import { NO_ANSWER, verdictOn, type Verdict } from "./verdict.js";

/** An expected `5 \text{ cm}` is also met by the number alone. */
const UNIT = /(?<=\d)(?:\s|\\[,; ])*\\(?:text|mbox|mathrm)\s*\{[^{}]*\}(?:\^\d)?\s*$/;
/** `x = 5` is met by `5`, but not by `y = 5`. */
const VARIABLE = /^([a-z])\s*=/i;

/** Answers are equal as numbers, or else as LaTeX. No algebra is done, so `1+x` is not `x+1`. */
export function scoreBoxed(expected: string, result: Value): Verdict {
  const reply = show(result).trim();
  const wanted = boxedIn(expected) ?? expected;
  const boxed = boxedIn(reply);
  const given = boxed ?? reply;
  const variables = new Set([wanted, given].flatMap((each) => VARIABLE.exec(undecorated(each))?.[1] ?? []));
  const isRight =
    variables.size < 2 && [wanted, wanted.replace(UNIT, "")].map(canonical).includes(canonical(given));
  // A result that is the answer alone needs no box.
  if (boxed === undefined && !isRight && wholeNumberIn(reply) === undefined) return NO_ANSWER;
  return verdictOn(given, isRight);
}

function canonical(written: string): string {
  const text = undecorated(written)
    .replace(VARIABLE, "")
    .replace(/\\?%$|\.$/, "")
    .trim()
    .replace(/^[A-Z][a-z]+$/, (word) => word.toLowerCase());
  // A number would lose the last digits of a long integer.
  const number = /^-?\d{16,}$/.test(text) ? undefined : wholeNumberIn(text);
  if (number !== undefined && Number.isFinite(number)) return String(number);
  return text
    .replace(/\s+/g, "")
    .replace(/\\frac(\w)(\w)/g, "\\frac{$1}{$2}")
    .replace(/(\\sqrt|\^|_)(\w)/g, "$1{$2}");
}
