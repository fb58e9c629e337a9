import { show } from "../values/print.js";
import { entriesOf, isList, isMap, type Value } from "../values/value.js";

/** A value as a person would write it to another. */
export function inWords(value: Value): string {
  if (isList(value)) {
    const items = value.map(inWords).filter(Boolean);
    return value.some((item) => isList(item) || isMap(item)) ? items.join("; ") : listed(items, "and");
  }
  if (!isMap(value)) return show(value ?? "");
  return entriesOf(value)
    .flatMap(([key, field]) =>
      field === null ? [] : `${String(key).replaceAll("_", " ")}: ${inWords(field)}`,
    )
    .join(", ");
}

export function listed(items: readonly string[], conjunction: "and" | "or"): string {
  return [items.slice(0, -1).join(", "), ...items.slice(-1)].filter(Boolean).join(` ${conjunction} `);
}
