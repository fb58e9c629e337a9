import type { Value } from "./value.js";

/** Whether this is the text of an integer that a number would round, such as a 19-digit id. */
export function isLongInteger(value: Value | undefined): value is `${bigint}` {
  return typeof value === "string" && /^-?[1-9]\d{15,}$/.test(value) && !Number.isSafeInteger(Number(value));
}

/** As `JSON.parse`, but a long integer becomes the text of its digits, and Python's `NaN` becomes null. */
export function parseJson(json: string): Value {
  return JSON.parse(exactJson(json));
}

/** Rewrites JSON, or some whole lines of it, so that any parser reads it as `parseJson` does. */
export function exactJson(json: string): string {
  // The digits of a fraction are no integer.
  if (!/(?<![\d.])\d{16}|NaN/.test(json)) return json;
  let isInString = false;
  // A pattern for a whole string would exhaust the stack on one with millions of escapes.
  return json.replace(/\\.|["\n]|NaN|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"' || token === "\n") isInString = token === '"' && !isInString;
    if (isInString) return token;
    if (token === "NaN") return "null";
    return isLongInteger(token) ? `"${token}"` : token;
  });
}
