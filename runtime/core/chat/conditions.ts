import { numericOrder, truthIn } from "../values/coerce.js";
import { compareAlike, identityOf } from "../values/compare.js";
import { matching } from "../values/patterns.js";
import { show } from "../values/print.js";
import type { Value } from "../values/value.js";

/** ADL's `==`. Numeric text equals a number, but two texts are compared as written: `007` is not the code `7`. */
export function same(left: Value, right: Value): boolean {
  const truth = truthIn(left);
  if (truth !== undefined && truth === truthIn(right)) return true;
  if (typeof left === typeof right)
    return typeof left === "object" ? identityOf(left) === identityOf(right) : left === right;
  return numericOrder(left, right) === 0;
}

/** `==` with a declared string, which is neither a number nor a truth value. */
export function sameText(left: Value, right: Value): boolean {
  return left === null || right === null ? left === right : show(left) === show(right);
}

/** Negative, zero or positive. It is NaN, for which every comparison is false, if the two have no order. */
export function order(left: Value, right: Value): number {
  const isText = typeof left === "string" && typeof right === "string";
  return numericOrder(left, right) ?? (isText ? compareAlike(left, right) : Number.NaN);
}

/** The order of a declared string. ADL cannot convert one, so against a number it is still read as one. */
export function orderText(left: Value, right: Value): number {
  return typeof left === "string" && typeof right === "string"
    ? compareAlike(left, right)
    : order(left, right);
}

/** `re.match`. An unset arg matches nothing. */
export function startsLike(pattern: RegExp, value: Value): boolean {
  const text = show(value);
  return value !== null && matching(pattern, text, () => pattern.test(text));
}
