import { divide } from "./arithmetic.js";
import { asList, asNumber, mismatch } from "./coerce.js";
import { compareAlike, identityOf } from "./compare.js";
import { limitSize } from "./size.js";
import { isList, isMap, mapOf, ValueError, type MapKey, type Value, type ValueMap } from "./value.js";

/** What an item is compared by. */
type Key<T> = (item: T) => Value;

const itself: Key<Value> = (item) => item;

export function sum(items: readonly Value[]): number {
  return items.reduce<number>((total, each) => total + asNumber(each), 0);
}

/** `sum(lists, [])`. */
export function flatten(lists: readonly Value[]): Value[] {
  return lists.flatMap((list) => asList(list));
}

/** The first item for each key, in order, so that the result is deterministic. */
export function unique<T extends Value>(items: readonly T[], key: Key<T> = itself): T[] {
  const seen = new Set<unknown>();
  return items.filter((each) => seen.size < seen.add(identityOf(key(each))).size);
}

export function sorted<T extends Value>(items: readonly T[], key: Key<T> = itself, reverse = false): T[] {
  return items
    .map((each) => ({ each, key: key(each) }))
    .toSorted((a, b) => compareAlike(a.key, b.key) * (reverse ? -1 : 1))
    .map(({ each }) => each);
}

export function reversed<T>(items: readonly T[]): T[] {
  return items.toReversed();
}

export function minimum<T extends Value>(items: readonly T[], key: Key<T> = itself): T {
  return first(sorted(items, key));
}

export function maximum<T extends Value>(items: readonly T[], key: Key<T> = itself): T {
  return first(sorted(items, key, true));
}

function first<T>([head]: readonly T[]): T {
  if (head === undefined) throw new ValueError("an empty list has no smallest or largest item");
  return head;
}

export function range(start: number, end?: number, step: number = 1): number[] {
  if (end === undefined) return range(0, start);
  const length = Math.max(0, Math.ceil(divide(end - start, step)));
  limitSize(length);
  return Array.from({ length }, (_, index) => start + index * step);
}

export function enumerate(items: readonly Value[], start: number = 0): Value[][] {
  return items.map((each, index) => [start + index, each]);
}

export function zip(left: readonly Value[], right: readonly Value[]): Value[][] {
  return left.slice(0, right.length).map((each, index) => [each, right[index] ?? null]);
}

/** `dict(pairs)`. */
export function fromPairs(pairs: readonly Value[]): ValueMap {
  return mapOf(
    pairs.map((pair): [MapKey, Value] => {
      const [key, value] = isList(pair) && pair.length === 2 ? pair : [];
      const isEntry = key !== undefined && value !== undefined && !isList(key) && !isMap(key);
      return isEntry ? [key, value] : mismatch("a key and a value", pair);
    }),
  );
}

/** The `limit` of a `for_each`: zero keeps all, and a negative one drops from the end. */
export function limited<T>(items: readonly T[], limit: number): readonly T[] {
  return limit === 0 ? items : items.slice(0, limit);
}

/** The results of a `parallel` over a module, as `result_1`, `result_2` and so on. */
export function byPosition<T extends Value>(results: readonly T[]): Record<string, T> {
  return Object.fromEntries(results.map((result, index) => [`result_${index + 1}`, result]));
}
