import { isList, ValueError, type Value } from "./value.js";

/** The most items and characters that an expression may make. */
const MAX_GENERATED_SIZE = 10_000_000;

// A value may hold one part many times, so walking it whole could take exponential time.
const sizes = new WeakMap<object, number>();

/** The items and characters of a value, at every depth. */
export function sizeOf(value: Value): number {
  if (typeof value === "string") return value.length;
  if (typeof value !== "object" || value === null) return 0;
  let size = sizes.get(value);
  if (size !== undefined) return size;
  size = 0;
  for (const part of isList(value) ? value : Object.values(value)) size += 1 + sizeOf(part);
  sizes.set(value, size);
  return size;
}

export function limitSize(size: number): void {
  if (size > MAX_GENERATED_SIZE)
    throw new ValueError(`the result would have more than ${MAX_GENERATED_SIZE} items and characters`);
}

/** Guards a value that could grow from one iteration or step to the next. */
export function withinLimit<T extends Value>(value: T): T {
  limitSize(sizeOf(value));
  return value;
}

/** The same for the sum of two lists, whose size is known without a walk over them. */
export function concat<A extends Value, B extends Value>(left: readonly A[], right: readonly B[]): (A | B)[] {
  const size = sizeOf(left) + sizeOf(right);
  limitSize(size);
  const both = new Array<A | B>().concat(left, right);
  sizes.set(both, size);
  return both;
}

/** `items.map(element)` where each element may be large. It fails as soon as the total is too large. */
export function mapWithinLimit<Item, T extends Value>(
  items: readonly Item[],
  element: (item: Item) => T,
): T[] {
  let size = 0;
  return items.map((item) => {
    const value = element(item);
    limitSize((size += 1 + sizeOf(value)));
    return value;
  });
}
