import { readFileSync } from "node:fs";
import { isMap, mapOf, messageOf, type Value, type ValueMap } from "../../core/index.js";
import { UsageError } from "../exit.js";

/** Reads a JSON or YAML file that holds a map. Keys are read as written, so that the step id `1.10` is not `1.1`. */
export async function readMapFile(path: string): Promise<ValueMap> {
  const { parse } = await import("yaml");
  let value: Value;
  try {
    value = toValue(
      parse(readFileSync(path, "utf8"), {
        mapAsMap: true,
        stringKeys: true,
        merge: true,
        intAsBigInt: true,
      }) ?? new Map(),
    );
  } catch (error) {
    throw new UsageError(`cannot read ${path}: ${messageOf(error)}`);
  }
  if (!isMap(value)) throw new UsageError(`${path} must hold a map of names to values`);
  return value;
}

type Parsed = string | number | bigint | boolean | null | Parsed[] | Map<string, Parsed>;

function toValue(parsed: Parsed): Value {
  if (typeof parsed === "bigint")
    return Number.isSafeInteger(Number(parsed)) ? Number(parsed) : String(parsed);
  if (Array.isArray(parsed)) return parsed.map(toValue);
  return parsed instanceof Map ? mapOf([...parsed].map(([key, item]) => [key, toValue(item)])) : parsed;
}
