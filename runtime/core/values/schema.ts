import { en } from "zod/locales";
import * as zod from "zod/mini";
import { booleanIn, collectionIn, numberIn } from "./coerce.js";
import { describe, show } from "./print.js";
import { ValueError, type Value } from "./value.js";

export type Schema<T = unknown> = zod.ZodMiniType<T>;

/** The part of zod that declared types compile to. Naming each builder keeps the rest of zod out of bundles. */
export const z = {
  array: zod.array,
  boolean: zod.boolean,
  enum: zod.enum,
  int: zod.int,
  number: zod.number,
  object: zod.object,
  optional: zod.optional,
  string: zod.string,
  /** An input whose default is text. Any other value is taken in its printed form. */
  text: (): Schema<string> => zod.pipe(zod.transform(show), zod.string()),
  value: (): Schema<Value> => zod.any(),
  map: (): Schema<Record<string, Value>> => zod.record(zod.string(), zod.any()),
};

/** Checks a value against a declared type. Text may stand for a number, a truth value, a list or a map. */
export function conform<T>(schema: Schema<T>, value: Value, subject: string): T {
  if (innerOf(schema).def.type === "pipe") return schema.parse(value);
  for (const reading of [value, ...otherReadings(value)]) {
    // The reading itself is returned, since zod's copy would forget the order of its keys.
    if (fits(schema, reading)) return reading;
  }
  const closest = typeof value === "string" ? (collectionIn(value) ?? value) : value;
  throw new ValueError(
    `${subject} does not fit its type: ${problemsWith(schema, closest)}; got ${describe(value)}`,
  );
}

/** The schema without its `optional`. */
export function innerOf(schema: Schema): zod.core.$ZodType["_zod"] {
  return (schema instanceof zod.ZodMiniOptional ? schema.def.innerType : schema)["_zod"];
}

function fits<T>(schema: Schema<T>, value: unknown): value is T {
  return schema.safeParse(value).success;
}

function otherReadings(value: Value): Value[] {
  if (typeof value === "number") return [show(value)];
  if (typeof value !== "string") return [];
  return [numberIn(value), booleanIn(value), collectionIn(value), value.trim()].filter(
    (each) => each !== undefined,
  );
}

export function problemsWith(schema: Schema, value: unknown): string {
  const issues = schema.safeParse(value, { error: en().localeError }).error?.issues ?? [];
  return issues
    .map(
      ({ path, message }) =>
        (path.length > 0 ? `${path.join(".")}: ` : "") + message.replace("Invalid input: ", ""),
    )
    .join("; ");
}
