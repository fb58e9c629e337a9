import { isValidJson } from "./contracts.js";
import { isLongInteger } from "./json.js";
import { isExact, parseLiteral } from "./literal.js";
import { describe, show, sourceTexts } from "./print.js";
import { isList, isMap, keysOf, ValueError, type Value, type ValueMap } from "./value.js";

/** What `save_as` keeps: text that is plainly one literal becomes that value, and all else stays as it is. */
export function literalOrText(value: Value): Value {
  if (typeof value !== "string") return value;
  const literal = parseLiteral(value, "python");
  if (literal === undefined) return value;
  if (typeof literal === "object" && literal !== null && isValidJson(value)) return jsonIn(value, literal);
  const losesDigits = typeof literal === "number" && show(literal) !== value.trim();
  return losesDigits ? value : literal;
}

/** JSON differs from Python only in `\/`. */
function jsonIn(text: string, asPython: Value): Value {
  const value = text.includes("\\/") ? (parseLiteral(text, "lenient") ?? asPython) : asPython;
  if (isList(value) || isMap(value)) sourceTexts.set(value, text.trim());
  return value;
}

/** The same for a copy of a string, which may hold a list or a map but is never a number. */
export function collectionOrText(value: Value): Value {
  const held = literalOrText(value);
  return isList(held) || isMap(held) ? held : value;
}

/** The operand that a placeholder stands for: text that holds a literal, a list or a map acts as that value. */
export function unpack(value: Value): Value {
  if (typeof value !== "string") return value;
  const literal = parseLiteral(value, "python");
  return collectionIn(value) ?? (literal === undefined ? value : literal);
}

/** What is measured, indexed or searched: as `unpack`, but the text `2031` still has four characters. */
export function contents(value: Value): Value {
  const held = unpack(value);
  return typeof held === "string" || isList(held) || isMap(held) ? held : value;
}

/** Whether each value is text that stands for nothing but itself. */
export function isPlainText(...values: Value[]): boolean {
  return values.every((value) => typeof unpack(value) === "string");
}

/** A code fence ends at the next backticks, or else at those that start a line, since a string in it may hold code. */
const FENCES = [/```[^\n`]*\n([^]*?)```/, /```[^\n`]*\n([^]*?)(?:\n[ \t]*```|$)/];

/** The list or map that text holds, alone or in its first code fence. */
export function collectionIn(text: string): readonly Value[] | ValueMap | undefined {
  for (const candidate of [text, ...FENCES.map((fence) => fence.exec(text)?.[1] ?? "")]) {
    const literal = parseLiteral(candidate, "lenient");
    if (isList(literal) || isMap(literal)) return literal;
  }
  return undefined;
}

export const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

/** A long integer is no number, since it would be rounded. */
export function numberIn(value: Value): number | undefined {
  if (typeof value === "number" || typeof value === "boolean") return Number(value);
  const isNumeric = typeof value === "string" && DECIMAL.test(value.trim());
  return isNumeric && isExact(value.trim()) ? Number(value) : undefined;
}

/** Negative, zero or positive, if both are numbers or long integers. */
export function numericOrder(left: Value, right: Value): number | undefined {
  const [a, b] = [left, right].map((each) => (isLongInteger(each) ? BigInt(each) : numberIn(each)));
  return a === undefined || b === undefined ? undefined : a < b ? -1 : a > b ? 1 : 0;
}

export function mapIn(value: Value): ValueMap | undefined {
  const held = typeof value === "string" ? collectionIn(value) : value;
  return isMap(held) ? held : undefined;
}

const BOOLEAN_WORDS = new Map([
  ["true", true],
  ["yes", true],
  ["on", true],
  ["false", false],
  ["no", false],
  ["off", false],
]);

export function booleanIn(value: Value): boolean | undefined {
  if (typeof value === "string") return BOOLEAN_WORDS.get(value.trim().toLowerCase());
  return typeof value === "boolean" ? value : undefined;
}

/** Models put spaces, a full stop, quotes or emphasis around a one-word answer. */
const TRUTH_WORD = /^[ \t\r\n"'`*_.!。]*(?:(true|yes)|false|no)[ \t\r\n"'`*_.!。]*$/i;

/** The boolean that an untyped reply states, if that is all that it says. */
export function truthIn(value: Value): boolean | undefined {
  if (typeof value === "boolean") return value;
  const found = typeof value === "string" && TRUTH_WORD.exec(value);
  return found ? found[1] !== undefined : undefined;
}

export function asNumber(value: Value): number {
  return numberIn(value) ?? mismatch("a number", value);
}

export function asBoolean(value: Value): boolean {
  return booleanIn(value) ?? mismatch("true or false", value);
}

export function asMap(value: Value): ValueMap {
  return mapIn(value) ?? mismatch("a map", value);
}

export function asList(value: Value): readonly Value[] {
  const held = typeof value === "string" ? collectionIn(value) : value;
  return isList(held) ? held : mismatch("a list", value);
}

/** What a loop goes over: a list's items or a map's keys. */
export function iterate(value: Value): readonly Value[] {
  const held = (typeof value === "string" && collectionIn(value)) || value;
  return isMap(held) ? keysOf(held) : asList(held);
}

/** The value that YAML would see in an unquoted `${NAME}`. */
export function unquoted(text: string): Value {
  if (/^(|~|null)$/i.test(text.trim())) return null;
  return booleanIn(text) ?? literalOrText(text);
}

/** Guards a variable that only a loop sets, in case the loop had no iterations. */
export function assigned<T>(value: T | undefined, name: string): T {
  // Journals hash the message of a handled failure, so its wording stays.
  if (value === undefined)
    throw new ValueError(`\`${name}\` is not set, because the loop that sets it had no rounds`);
  return value;
}

export function mismatch(expected: string, found: Value): never {
  throw new ValueError(`expected ${expected}, but got ${describe(found)}`);
}
