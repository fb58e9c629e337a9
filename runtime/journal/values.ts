import {
  entriesOf,
  isList,
  isMap,
  isPlainKey,
  mapOf,
  show,
  type ToolResult,
  type Value,
} from "../core/index.js";

const MAP = "$map";
const NUMBER = "$number";

/** A value as JSON can carry it. Plain JSON would lose the order and type of keys such as `2`, and infinities. */
export function packValue(value: Value): Value {
  if (typeof value === "number") return Number.isFinite(value) ? value : { [NUMBER]: String(value) };
  if (isList(value)) return value.map(packValue);
  if (!isMap(value)) return value;
  const entries = entriesOf(value).map(([key, item]) => [key, packValue(item)] as const);
  const isPlain = entries.every(([key]) => isPlainKey(key) && key !== MAP && key !== NUMBER);
  return isPlain ? Object.fromEntries(entries) : { [MAP]: entries };
}

export function unpackValue(packed: Value): Value {
  if (isList(packed)) return packed.map(unpackValue);
  if (!isMap(packed)) return packed;
  if (NUMBER in packed) return Number(packed[NUMBER]);
  const written = packed[MAP];
  const entries = isList(written) ? written.filter(isList) : Object.entries(packed);
  return mapOf(
    entries.map(([key = null, item = null]) => [
      isList(key) || isMap(key) ? show(key) : key,
      unpackValue(item),
    ]),
  );
}

/** Packs or unpacks the value of a tool's result, if it has one. */
export function withValue(result: ToolResult, change: (value: Value) => Value): ToolResult {
  return "value" in result ? { ...result, value: change(result.value) } : result;
}
