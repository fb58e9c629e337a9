import { asText } from "../values/print.js";
import { isList, isMap, valuesOf, type Value } from "../values/value.js";

/** The texts and numbers in a value. */
export function leavesOf(value: Value): string[] {
  if (isList(value)) return value.flatMap(leavesOf);
  if (isMap(value)) return valuesOf(value).flatMap(leavesOf);
  return value === null || value === "" ? [] : [asText(value)];
}

/** Matches any part of a value, as whole words and in any case. */
export function mentionsOf(value: Value): RegExp {
  const parts = leavesOf(value).map(escapePattern);
  return new RegExp(`(?<![\\p{L}\\p{N}])(?:${parts.join("|") || "(?!)"})(?![\\p{L}\\p{N}])`, "giu");
}

export function escapePattern(text: string): string {
  return text.replace(/[$()*+./?[\\\]^{|}]/g, "\\$&");
}
