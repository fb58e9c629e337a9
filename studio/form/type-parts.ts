/** A type's notation, taken apart for a form and put together again. */

import { rangeKeywordsOf } from "../../compiler/3-ir/limits.js";
import { parseType, splitOutside, TYPE_NAME } from "../../compiler/3-ir/type-notation.js";
import { ANY, type Type } from "../../compiler/3-ir/types.js";

/** Its ends as they are written. One that is open is empty. */
export type Range = readonly [low: string, high: string];

export interface TypeParts {
  /** A name, a choice of words, or any other notation. */
  readonly base: string;
  readonly range: Range;
  /** Present for a list: how many items it may have. */
  readonly count?: Range;
  readonly description: string;
}

export const OPEN: Range = ["", ""];

const RANGED = /^(.*\S)\s+([+-]?\d+(?:\.\d+)?(?:e[+-]?\d+)?)?\.\.([+-]?\d+(?:\.\d+)?(?:e[+-]?\d+)?)?$/s;
const NAME = /^[\p{L}\p{M}\p{Nd}_]+$/u;
const OWN_NAME = new RegExp(`^${TYPE_NAME.source}$`, "u");

/** Whether a capitalised word is a type or a word of a choice depends on the file's own `names`. */
function typeOf(notation: string, names: readonly string[]): Type {
  return parseType(notation, () => {}, { get: (name) => (names.includes(name) ? ANY : undefined) });
}

export function partsOf(notation: string, names: readonly string[]): TypeParts {
  const [first = ""] = splitOutside(notation, ",");
  const rest = notation.slice(first.length + 1).trim();
  const description = typeOf(notation, names).description === rest ? rest : "";
  const [outer, count] = ranged(description ? first : notation);
  const isList = outer.endsWith("[]") && typeOf(outer, names).kind === "list";
  const [base, range] = isList ? ranged(outer.slice(0, -2)) : [outer, count];
  return { base, range, count: isList ? count : undefined, description };
}

function ranged(notation: string): [base: string, range: Range] {
  const whole = ungrouped(notation.trim());
  const [, base, low = "", high = ""] = (splitOutside(whole, "|").length === 1 && RANGED.exec(whole)) || [];
  return base === undefined ? [whole, OPEN] : [ungrouped(base), [low, high]];
}

/** Parentheses stay around a description, which would otherwise be that of the whole. */
function ungrouped(notation: string): string {
  const inside = /^\((.*)\)$/s.exec(notation)?.[1];
  const isOne =
    inside !== undefined &&
    splitOutside(notation, "|").length === 1 &&
    splitOutside(inside, ",").length === 1;
  return isOne ? inside.trim() : notation;
}

export function notationOf({ base, range, count, description }: TypeParts): string {
  const isGrouped = /^\(.*\)$/s.test(base) && splitOutside(base, "|").length === 1;
  const withRange = (text: string, ends: Range): string =>
    ends.join("") ? `${text} ${ends.join("..")}` : text;
  const item = withRange(base, range);
  const head = count
    ? withRange(`${NAME.test(item) || (isGrouped && item === base) ? item : `(${item})`}[]`, count)
    : item;
  if (description === "") return head;
  // After a choice of words, only a capital tells a description from one more word.
  const isUnclear =
    splitOutside(head, "|").length > 1 && (!/^\p{Lu}[^|]*$/u.test(description) || head.includes(","));
  return `${isUnclear ? `(${head})` : head}, ${description}`;
}

export function kindOf(base: string, names: readonly string[]): "name" | "words" | "other" {
  if (NAME.test(base) && (typeOf(base, names) !== ANY || base === "any" || OWN_NAME.test(base)))
    return "name";
  return typeOf(base, names).kind === "enum" ? "words" : "other";
}

/** What a range on it limits. Undefined if it takes none. */
export function measureOf(base: string): "value" | "length" | undefined {
  const type = typeOf(base, []);
  const [low] = (type !== ANY && rangeKeywordsOf(type)) || [];
  return low && (low === "minimum" ? "value" : "length");
}

/** Words may be typed with commas between them. */
export function choiceOf(typed: string): string {
  const words = typed
    .split(typed.includes("|") ? "|" : ",")
    .map((word) => word.trim())
    .filter(Boolean);
  return words.length === 1 && !/^["']/.test(words[0]!) ? `'${words[0]}'` : words.join(" | ");
}
