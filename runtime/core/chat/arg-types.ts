/** Typed args at run time. Only a chatbot that has one imports this. */

import { fieldSchemas, withoutNull } from "../replies/fit.js";
import { rulesOf } from "../schemas/refined.js";
import { formatFor, isWrapped, readTyped } from "../steps/reply-format.js";
import { toJson } from "../values/print.js";
import { convert, fits, issuesWith, type Schema } from "../values/schema.js";
import { isList, isMap, lookUp, ValueError, type Value, type ValueMap } from "../values/value.js";
import type { ArgType } from "./definition.js";
import { inWords, listed } from "./words.js";

const NOUNS: Readonly<Record<string, string>> = {
  number: "a number",
  integer: "a whole number",
  boolean: "yes or no",
  string: "text",
  array: "a list",
  date: "a date that exists, with its day, month and year",
  "date-time": "a date with a time",
};
const MAX_QUOTED = 80;

export function argType(schema: Schema): ArgType {
  const format = formatFor(schema);
  const wrapped = fieldSchemas(format)["value"];
  const jsonSchema = isWrapped(schema) && isMap(wrapped) ? wrapped : format;
  return {
    jsonSchema,
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- It is a reading of a value.
    convert: (value, reference) => convert(schema, value, `\`${reference}\``) as Value,
    read(given, current, name) {
      const whole = completed(given, current, jsonSchema);
      if (isList(whole) && whole.length === 0 && jsonSchema["type"] === "array") return { value: null };
      try {
        // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- It is a reading of a value.
        return { value: fits(schema, whole) ? whole : (readTyped(schema, toJson(whole)) as Value) };
      } catch (error) {
        if (!(error instanceof ValueError)) throw error;
        const [issue] = issuesWith(schema, whole);
        return { reason: reasonFor(name, whole, jsonSchema, issue?.path ?? []) };
      }
    },
  };
}

/** One item adds to a list, and some fields change a record. */
function completed(given: Value, current: Value, { type, properties }: ValueMap): Value {
  if (type === "array" && !isList(given)) {
    const others = isList(current) ? current : [];
    return others.some((item) => toJson(item) === toJson(given)) ? others : [...others, given];
  }
  if (!isMap(properties) || !isMap(given)) return given;
  const fields = Object.entries(given).filter(
    ([key, field]) => field !== null && Object.hasOwn(properties, key),
  );
  return { ...(isMap(current) && current), ...Object.fromEntries(fields) };
}

/** What the user is told about the part of the value at `path`. */
function reasonFor(name: string, value: Value, schema: ValueMap, path: readonly PropertyKey[]): string {
  const [key, ...rest] = path;
  const isItem = typeof key === "number";
  const inner =
    key === undefined ? undefined : isItem ? schema["items"] : lookUp(fieldSchemas(schema), String(key));
  if (isMap(inner)) {
    const part = isList(value) ? value[Number(key)] : isMap(value) ? lookUp(value, String(key)) : null;
    return reasonFor(isItem ? name : String(key), part ?? null, withoutNull(inner), rest);
  }
  const label = name.replaceAll("_", " ").trim();
  if (value === null) return `I also need the ${label}.`;
  const words = inWords(value);
  const quoted = words.length > MAX_QUOTED ? "that" : `"${words}"`;
  return `I cannot take ${quoted} for the ${label}. It must be ${expected(schema)}.`;
}

function expected(schema: ValueMap): string {
  const { type, format, enum: choices, anyOf } = schema;
  if (isList(anyOf))
    return listed(
      anyOf
        .filter(isMap)
        .filter((each) => each["type"] !== "null")
        .map(expected),
      "or",
    );
  if (isList(choices)) return listed(choices.map(inWords), "or");
  const fields = Object.keys(fieldSchemas(schema));
  if (fields.length > 0) return `its ${listed(fields, "and")}`;
  const noun = [format, type].flatMap((key) => (typeof key === "string" && lookUp(NOUNS, key)) || []);
  const limits = rulesOf(schema).map(({ words }) => words);
  return [noun[0] ?? "something else", listed(limits, "and")].filter(Boolean).join(" of ");
}
