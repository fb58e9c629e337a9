import { format, Validator, type ValidationResult } from "@cfworker/json-schema";
import {
  booleanIn,
  collectionIn,
  isList,
  isLongInteger,
  isMap,
  LostResult,
  messageOf,
  numberIn,
  obtain,
  toJson,
  type Value,
  type ValueMap,
} from "../../core/index.js";
import { mapValues, repairSchema } from "../../model/json-schema.js";
import { watched } from "../watchdog.js";

const MAX_PROBLEMS = 5;
/** The validator also reports each container on the way down to a mistake. */
const CONTAINER_KEYWORD = /^(properties|additionalProperties|items|prefixItems|\$ref|allOf|anyOf)$/;

// Python's servers write and take a time with no offset, and call it a `date-time`.
const { "date-time": isDateTime } = format;
format["date-time"] = (text) => [text, `${text}Z`].some((each) => isDateTime?.(each));

/** The keys and indices that lead to a part of a value. */
type Path = readonly string[];

export interface Problem {
  readonly path: Path;
  readonly message: string;
}

/** Where a value breaks a JSON Schema. A part of the schema that cannot be read takes anything. */
export function problemsIn(schema: ValueMap, value: Value): Problem[] {
  return validated(schema, withLongIntegers(schema, value, distinctNumbers()));
}

/** Replaces long integers for validation. Rounding would make neighbours equal, and so duplicates to `uniqueItems`. */
function distinctNumbers(): (digits: string) => number {
  const indices = new Map<string, number>();
  return (digits) => Math.sign(Number(digits)) * (2 ** 53 + 2 * obtain(indices, digits, () => indices.size));
}

function validated(written: ValueMap, value: Value): Problem[] {
  const { schema } = repairSchema(written);
  const validate = (): ValidationResult =>
    new Validator(structuredClone(schema), "2020-12", false).validate(withoutPrototypes(value));
  const { errors } = /"(pattern|format)/.test(JSON.stringify(schema))
    ? watched(validate, "its pattern")
    : validate();
  const problems = errors
    .filter(({ keyword }) => !CONTAINER_KEYWORD.test(keyword))
    .map((each) => ({ ...each, path: each.instanceLocation.split("/").slice(1).map(decodePointer) }));
  const specific = problems.filter(({ keyword }) => keyword !== "false");
  return problems.flatMap(({ path, keyword, error }) => {
    if (keyword !== "false") return { path, message: error.replace(/^Instance /, "").replace(/\.$/, "") };
    return specific.some((other) => startsWith(other.path, path)) ? [] : { path, message: "is not expected" };
  });
}

export function describeProblems(problems: readonly Problem[]): string {
  return problems
    .slice(0, MAX_PROBLEMS)
    .map(({ path, message }) => (path.length > 0 ? `${path.join(".")}: ${message}` : message))
    .join("; ");
}

/**
 * The arguments as the schema takes them. As everywhere in a workflow, text may stand for a number, a boolean,
 * a list or a map; and a null stands for an optional argument that is left out.
 */
export function fitArguments(
  schema: ValueMap,
  given: ValueMap,
  longInteger?: (digits: string) => Value,
): ValueMap {
  const wrong = new Set(checked(schema, given).map(({ path }) => path[0]));
  const { required } = schema;
  const entries = Object.entries(given).flatMap(([name, value]): [string, Value][] => {
    if (!wrong.has(name)) return [[name, value]];
    if (value === null && !(isList(required) && required.includes(name))) return [];
    const readings =
      typeof value === "string" ? [numberIn(value), booleanIn(value), collectionIn(value)] : [];
    const fitting = readings.find(
      (reading) =>
        reading !== undefined &&
        checked(schema, { ...given, [name]: reading }).every(({ path }) => path[0] !== name),
    );
    return [[name, fitting ?? value]];
  });
  const fitted = Object.fromEntries(entries);
  const problems = [...(wrong.size > 0 ? checked(schema, fitted) : []), ...roundedIntegers(schema, fitted)];
  if (problems.length > 0) throw new Error(`the arguments are wrong: ${describeProblems(problems)}`);
  return withLongIntegers(schema, fitted, (digits, path) => {
    if (longInteger) return longInteger(digits);
    throw new Error(
      `not run: ${path.join(".")}: the function takes a \`number\`, which would round ${digits}. To take such an integer, it must take a \`string\``,
    );
  });
}

/** How a result breaks its schema, in words. Empty if it fits. */
export function resultProblems(schema: ValueMap | undefined, result: Value): string {
  try {
    return schema ? describeProblems(problemsIn(schema, result)) : "";
  } catch (error) {
    return messageOf(error);
  }
}

/** A function that breaks its own type has a bug. The error holds the result, since the function has acted. */
export function checkedResult(schema: ValueMap | undefined, result: Value): { value: Value } {
  const problems = resultProblems(schema, result);
  if (problems)
    throw new LostResult(
      `the tool ran, but its result does not fit its type: ${problems}. It gave: ${toJson(result, { ensureAscii: false })}`,
      "done",
    );
  return { value: result };
}

/** Replaces each long integer that stands, as text, where the schema wants a number. */
function withLongIntegers<T extends Value>(
  schema: ValueMap,
  whole: T,
  change: (digits: string, path: Path) => Value,
): T {
  if (!/\d{16}/.test(JSON.stringify(whole))) return whole;
  const isWrong = wrongTypesIn(schema, whole, /number|integer/);
  return mapLeaves(whole, (leaf, path) => (isLongInteger(leaf) && isWrong(path) ? change(leaf, path) : leaf));
}

/** A number of this size, such as `1.8345678901234568e18`, has lost digits already. */
function roundedIntegers(schema: ValueMap, given: ValueMap): Problem[] {
  const paths: Path[] = [];
  // A fraction in its place shows whether the schema wants an integer there.
  const probe = mapLeaves(given, (leaf, path) => {
    if (typeof leaf !== "number" || Math.abs(leaf) <= Number.MAX_SAFE_INTEGER) return leaf;
    paths.push(path);
    return 0.5;
  });
  if (paths.length === 0) return [];
  return paths.filter(wrongTypesIn(schema, probe, /integer/)).map((path) => ({
    path,
    message: "may have been rounded. Write the integer with all its digits, and with no point or exponent",
  }));
}

/** Tells whether the part at a path has the wrong type, where the schema wants one of these. */
function wrongTypesIn(schema: ValueMap, value: Value, wanted: RegExp): (path: Path) => boolean {
  const problems = validated(schema, value).filter(({ message }) =>
    wanted.test(/^type .* Expected (.*)/.exec(message)?.[1] ?? ""),
  );
  const places = new Set(problems.map(({ path }) => JSON.stringify(path)));
  return (path) => places.has(JSON.stringify(path));
}

function mapLeaves<T extends Value>(value: T, change: (leaf: Value, path: Path) => Value, path?: Path): T;
function mapLeaves(value: Value, change: (leaf: Value, path: Path) => Value, path: Path = []): Value {
  if (isList(value)) return value.map((item, index) => mapLeaves(item, change, [...path, String(index)]));
  return isMap(value)
    ? mapValues(value, (item, key) => mapLeaves(item, change, [...path, key]))
    : change(value, path);
}

function checked(schema: ValueMap, value: Value): Problem[] {
  try {
    return problemsIn(schema, value);
  } catch (error) {
    throw new Error(`the tool's schema cannot be used: ${messageOf(error).split("\n")[0]}`, { cause: error });
  }
}

/** To the validator every plain object has a `constructor`. */
function withoutPrototypes(value: Value): Value {
  if (isList(value)) return value.map(withoutPrototypes);
  if (!isMap(value)) return value;
  const entries = Object.entries(value).map(([key, item]) => [key, withoutPrototypes(item)]);
  return Object.assign(Object.create(null), Object.fromEntries(entries));
}

function decodePointer(part: string): string {
  return decodeURI(part).replaceAll("~1", "/").replaceAll("~0", "~");
}

function startsWith(path: readonly string[], start: readonly string[]): boolean {
  return start.every((part, index) => path[index] === part);
}
