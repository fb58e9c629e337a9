import { show, type Value } from "../../../runtime/core/index.js";
import { wholeNumberIn } from "./numeric.js";
import { boxedIn, undecorated } from "./stated.js";
import { NO_ANSWER, verdictOn, type Verdict } from "./verdict.js";

/** An expected `5 \text{ cm}` is also met by the number alone. */
const UNIT = /(?<=\d)(?:\s|\\[,; ])*\\(?:text|mbox|mathrm)\s*\{[^{}]*\}(?:\^\d)?\s*$/;

/** Answers are equal as numbers, or else as LaTeX. No algebra is done, so `1+x` is not `x+1`. */
export function scoreBoxed(expected: string, result: Value): Verdict {
  const reply = show(result).trim();
  const wanted = boxedIn(expected) ?? expected;
  const boxed = boxedIn(reply);
  const isRight = [wanted, wanted.replace(UNIT, "")].map(canonical).includes(canonical(boxed ?? reply));
  // A result that is the answer alone needs no box.
  if (boxed === undefined && !isRight && wholeNumberIn(reply) === undefined) return NO_ANSWER;
  return verdictOn(boxed ?? reply, isRight);
}

function canonical(written: string): string {
  const text = undecorated(written)
    .replace(/^[a-z]\s*=|\\?%$|\.$/gi, "")
    .trim();
  // A number would lose the last digits of a long integer.
  const number = /^-?\d{16,}$/.test(text) ? undefined : wholeNumberIn(text);
  if (number !== undefined && Number.isFinite(number)) return String(number);
  return text
    .replace(/\s+/g, "")
    .replace(/\\frac(\w)(\w)/g, "\\frac{$1}{$2}")
    .replace(/(\\sqrt|\^|_)(\w)/g, "$1{$2}");
}
