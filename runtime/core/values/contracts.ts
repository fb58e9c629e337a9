import { ValueError, type Value } from "./value.js";

/** A `requires` or `ensures` that does not hold. */
export class ContractError extends ValueError {
  override name = "ContractError";
  /** The id of the `tool` or `input` step whose result broke it. */
  step?: string;
}

/** What a `fail` step throws. */
export class Failure extends ValueError {
  override name = "Failure";
}

/** The condition as it was written, or the author's own words for its failure. */
type Reason = string | (() => string);

function violationOf(kind: string, reason: Reason): ContractError {
  return new ContractError(typeof reason === "string" ? `the ${kind} \`${reason}\` does not hold` : reason());
}

export function requires(holds: boolean, reason: Reason): void {
  if (!holds) throw violationOf("precondition", reason);
}

export function ensures(holds: boolean, reason: Reason, about?: { id: string }): void {
  if (holds) return;
  const error = violationOf("postcondition", reason);
  error.step = about?.id;
  throw error;
}

export function isNonEmptyString(value: Value): boolean {
  return typeof value === "string" && /[^ \t\r\n]/.test(value);
}

/** True of JSON text, and of every value that is not text, since that came from a literal. */
export function isValidJson(value: Value): boolean {
  if (typeof value !== "string") return true;
  try {
    JSON.parse(value);
    return true;
  } catch {
    return false;
  }
}

/** One line that is not blank, has no control character, and has no `..` segment. */
export function isValidFilePath(value: Value): boolean {
  if (typeof value !== "string" || !isNonEmptyString(value)) return false;
  return !/\p{Cc}/u.test(value) && !value.split(/[/\\]/).includes("..");
}

export function isValidUrl(value: Value): boolean {
  return typeof value === "string" && /^https?:\/\/[^/?# \p{Cc}][^ \p{Cc}]*$/u.test(value);
}

/** Starts as `@type{key,` and ends on a brace, with all braces paired. */
export function isValidBibtex(value: Value): boolean {
  if (typeof value !== "string" || !/^[ \t\r\n]*@[A-Za-z]+\{[^ \t\r\n,{}]+,[^]*\}[ \t\r\n]*$/.test(value))
    return false;
  let depth = 0;
  for (const [brace] of value.matchAll(/[{}]/g)) {
    depth += brace === "{" ? 1 : -1;
    if (depth < 0) return false;
  }
  return depth === 0;
}

/** Whether the text has these letters and whole numbers in a row. Case, whitespace, punctuation and ligatures do not count. */
export function isQuoteFrom(quote: string, text: string): boolean {
  const wanted = lettersAndNumbers(quote);
  return wanted !== "" && lettersAndNumbers(text).includes(wanted);
}

function lettersAndNumbers(text: string): string {
  const parts = text
    .normalize("NFKC")
    .toLowerCase()
    .matchAll(/[\p{L}\p{M}]+|(\p{N}+(?:[.,]\p{N}+)*)/gu);
  // The brackets keep `5` from being found in `25` or `2.5`.
  return Array.from(parts, ([letters, number]) => (number ? `<${number}>` : letters)).join("");
}
