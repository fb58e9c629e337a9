/** Reads an expected record by the type of the workflow's result, so that a bad label is found before any call. */

import { fieldsOf, itemType, type Type } from "../../../compiler/3-ir/types.js";
import {
  booleanIn,
  describe,
  isList,
  isMap,
  momentIn,
  numberIn,
  type Value,
} from "../../../runtime/core/index.js";
import { structureOf } from "../scorers/exact.js";
import { soleType } from "../scorers/fields.js";

/** `readNumber` knows the decimal mark of the cell's column. */
export function expectedAs(
  declared: Type | undefined,
  given: Value,
  path: string,
  readNumber: (cell: Value) => number,
): Value {
  const type = soleType(declared);
  if (given === null || (typeof given === "string" && given.trim() === "")) return null;
  const refuse = (wanted: string): never => {
    throw new Error(`\`${path}\` must be ${wanted}, but it is ${describe(given)}`);
  };
  const held = structureOf(given);
  switch (type.kind) {
    case "record":
    case "map":
      if (!isMap(held)) return refuse("a map");
      return Object.fromEntries(
        Object.entries(held).map(([key, value]) => {
          const part = type.kind === "map" ? type.value : fieldsOf(type)?.get(key)?.type;
          if (!part) throw new Error(`the workflow's result has no field for \`${path}.${key}\``);
          return [key, expectedAs(part, value, `${path}.${key}`, readNumber)];
        }),
      );
    case "list": {
      const items = typeof held === "string" ? held.split(/[;|\n]/.test(held) ? /[;|\n]/ : ",") : held;
      return (isList(items) ? items : [items]).map((item, index) =>
        expectedAs(itemType(type), item, `${path}[${index}]`, readNumber),
      );
    }
    case "number":
    case "integer":
      return typeof given === "number" ? given : readNumber(given);
    case "boolean":
      return booleanIn(given) ?? [false, true][numberIn(given) ?? -1] ?? refuse("true or false");
    case "date":
    case "datetime":
      return momentIn(given) ?? refuse("a date such as 2027-01-31, or a time such as 2027-01-31T09:30:00Z");
    case "string":
    case "enum":
      return typeof given === "number" ? String(given) : given;
    case "any":
      return held;
    case "never":
    case "null":
    case "untyped-text":
    case "file":
    case "union":
    case "reference":
      return given;
  }
}
