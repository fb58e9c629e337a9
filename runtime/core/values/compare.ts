import { keyText } from "./access.js";
import { booleanIn, mismatch, numberIn, numericOrder, truthIn } from "./coerce.js";
import { isLongInteger } from "./json.js";
import { describe, show, toJson } from "./print.js";
import { isList, isMap, keysOf, ValueError, type Value } from "./value.js";

/** The truth of an untyped value, in which the words `false` and `no` are false. */
export function isTruthy(value: Value): boolean {
  return truthIn(value) ?? isNonEmpty(value);
}

/** The truth of a string, whatever it says. */
export function isNonEmpty(value: Value): boolean {
  if (isList(value)) return value.length > 0;
  return isMap(value) ? keysOf(value).length > 0 : Boolean(value);
}

/** As numbers or booleans when both sides read as such, else by trimmed printed text. */
export function equals(left: Value, right: Value): boolean {
  const numeric = numericOrder(left, right);
  if (numeric !== undefined) return numeric === 0;
  const truth = truthIn(left);
  return truth === undefined && typeof right !== "boolean"
    ? equalsText(left, right)
    : truth === truthIn(right);
}

/** Equality with a string, which is never read as a number. */
export function equalsText(left: Value, right: Value): boolean {
  if (typeof left === "object" && typeof right === "object") return identityOf(left) === identityOf(right);
  const [first, second] = [show(left).trim(), show(right).trim()];
  const ignoresCase = typeof left === "boolean" || typeof right === "boolean";
  return ignoresCase ? first.toLowerCase() === second.toLowerCase() : first === second;
}

/** Text that is the same for equal values, whatever the order of their keys. */
export function identityOf(value: Value): string {
  return toJson(value, { sortKeys: true, ensureAscii: false });
}

/** Negative, zero or positive. Text that is not a number cannot be ordered against one, unless it is empty. */
export function compare(left: Value, right: Value): number {
  const numeric = numericOrder(left, right);
  if (numeric !== undefined) return numeric;
  const againstNumber = typeof left === "number" || typeof right === "number";
  if (againstNumber && left !== "" && right !== "")
    mismatch("a number", numberIn(left) === undefined ? left : right);
  return compareText(left, right);
}

/** The order of a string, which is never read as a number. */
export function compareText(left: Value, right: Value): number {
  return byCodePoints(show(left).trim(), show(right).trim());
}

/** The order that `sorted`, `min` and `max` use, in which text is never read as a number. */
export function compareAlike(
  left: Value,
  right: Value,
  ofTexts: (left: string, right: string) => number = byCodePoints,
): number {
  const areLong = isLongInteger(left) && isLongInteger(right);
  if (typeof left === "string" && typeof right === "string" && !areLong) return ofTexts(left, right);
  if (isList(left) && isList(right)) {
    // As in Python, the first items that differ decide, and the others need have no order.
    for (const [index, each] of left.slice(0, right.length).entries()) {
      const other = right[index] ?? null;
      if (typeof each === "object" && identityOf(each) === identityOf(other)) continue;
      const order = compareAlike(each, other, ofTexts);
      if (order !== 0) return order;
    }
    return left.length - right.length;
  }
  const order = numericOrder(left, right);
  if (order === undefined) throw new ValueError(`cannot order ${describe(left)} and ${describe(right)}`);
  return order;
}

/** ADL's `==`. Unlike `equals`, it compares two texts as written: `007` is not the code `7`. */
export function isSame(left: Value, right: Value): boolean {
  const truth = truthIn(left);
  if (truth !== undefined && truth === truthIn(right)) return true;
  if (typeof left !== typeof right) return numericOrder(left, right) === 0;
  return typeof left === "object" ? identityOf(left) === identityOf(right) : left === right;
}

/** ADL's `==` with a declared string, which is neither a number nor a boolean. */
export function isSameText(left: Value, right: Value): boolean {
  return left === null || right === null ? left === right : show(left) === show(right);
}

/** ADL's ordering. Where `compare` would throw it returns NaN, so every comparison with an unset arg is false. */
export function order(left: Value, right: Value): number {
  return numericOrder(left, right) ?? orderText(left, right);
}

/** ADL's ordering with a declared string. ADL has no conversions, so beside a number it is still read as one. */
export function orderText(left: Value, right: Value): number {
  const areTexts = typeof left === "string" && typeof right === "string";
  return areTexts ? compareAlike(left, right) : (numericOrder(left, right) ?? Number.NaN);
}

// JavaScript's `<` orders by UTF-16 unit, which puts emoji before some letters.
function byCodePoints(left: string, right: string): number {
  let index = 0;
  while (index < left.length && left[index] === right[index]) index += 1;
  return (left.codePointAt(index) ?? -1) - (right.codePointAt(index) ?? -1);
}

/** Python's `in`: a part of a text, an item of a list or a key of a map. */
export function isIn(part: Value, whole: Value, areEqual: typeof equals = equals): boolean {
  if (isList(whole)) return whole.some((each) => areEqual(each, part));
  if (isMap(whole)) return Object.hasOwn(whole, keyText(part));
  return whole === null ? mismatch("a text, a list or a map", whole) : show(whole).includes(show(part));
}

/** A guard's `==`. */
export function equalsExactly(left: Value, right: Value): boolean {
  return isExactlyIn(left, [right]);
}

/** A guard's `in`. A tool may or may not take `007` for `7`, or `Bo ` for `bo`, so such a pair has no answer. */
export function isExactlyIn(part: Value, whole: Value): boolean {
  if (!isList(whole)) return isIn(part, whole);
  if (isIn(part, whole, isSameText)) return true;
  const folded = (value: Value): Value => (typeof value === "string" ? value.toLowerCase() : value);
  const near = whole.find((each) => equals(folded(each), folded(part)));
  if (near === undefined) return false;
  throw new ValueError(`${describe(part)} is nearly ${describe(near)}, but not exactly`);
}

/** The case of a `switch` that a value selects. An exact match comes before an equal number or boolean. */
export function caseOf(value: Value, ...cases: string[]): string | undefined {
  const truth = truthIn(value);
  const meansTheSame = (key: string): boolean =>
    equals(value, key) || (truth !== undefined && booleanIn(key) === truth);
  return caseOfText(value, ...cases) ?? cases.find(meansTheSame);
}

/** The case that a string selects, which is only ever the same text. */
export function caseOfText(value: Value, ...cases: string[]): string | undefined {
  const printed = show(value).trim();
  return cases.find((key) => key.trim() === printed) ?? (value === null ? cases.find(isNullKey) : undefined);
}

function isNullKey(key: string): boolean {
  return /^(null|~)$/i.test(key);
}
