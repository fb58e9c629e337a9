/** What a workflow variable can hold. */
export type Value = string | number | boolean | null | readonly Value[] | ValueMap;
export type ValueMap = { readonly [key: string]: Value };
export type MapTo<T> = { readonly [key: string]: T };
export type MapKey = string | number | boolean | null;

/** A value that cannot be used the way the workflow uses it. */
export class ValueError extends Error {
  override name = "ValueError";
  /** The innermost iteration of a concurrent loop that it was thrown in. */
  iteration?: string;
}

export function isList(value: Value | undefined): value is readonly Value[] {
  return Array.isArray(value);
}

export function isMap(value: Value | undefined): value is ValueMap {
  return typeof value === "object" && value !== null && !isList(value);
}

// JavaScript turns keys into text and moves integer-like ones to the front, but prompts show maps as written.
const writtenKeys = new WeakMap<ValueMap, readonly MapKey[]>();

/** Builds a map that remembers the order and type of its keys. */
export function mapOf<T extends Value>(entries: readonly (readonly [MapKey, T])[]): Record<string, T> {
  const map = Object.fromEntries(entries.map(([key, value]) => [String(key), value]));
  const keys = entries.map(([key]) => key);
  if (!keys.every(isPlainKey))
    writtenKeys.set(map, [...new Map(keys.map((key) => [String(key), key])).values()]);
  return map;
}

/** Whether an object literal keeps this key as it is, and in its place. */
export function isPlainKey(key: MapKey): key is string {
  return typeof key === "string" && !/^\d+$/.test(key) && key !== "__proto__";
}

export function keysOf(map: ValueMap): readonly MapKey[] {
  return writtenKeys.get(map) ?? Object.keys(map);
}

export function entriesOf<T extends Value>(map: MapTo<T>): [MapKey, T][];
export function entriesOf(map: ValueMap): [MapKey, Value][] {
  return keysOf(map).map((key) => [key, map[String(key)] ?? null]);
}

export function valuesOf<T extends Value>(map: MapTo<T>): T[] {
  return entriesOf(map).map(([, value]) => value);
}

/** Reads an own key only, so that `constructor` is as absent as any other word. */
export function lookUp<T>(map: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(map, key) ? map[key] : undefined;
}
