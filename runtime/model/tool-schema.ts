import { isList, isMap, lookUp, obtain, type Value, type ValueMap } from "../core/index.js";
import { mapSubschemas, mapValues, repairSchema, withNote } from "./json-schema.js";

/** OpenAI and Anthropic reject these at the top of a tool's schema. */
const NOT_AT_TOP = /^(anyOf|oneOf|allOf|enum|const|not|if|then|else)$/;
/** Lookarounds, named groups, backreferences and Unicode escapes, which some providers' engines lack. */
const UNPORTABLE_PATTERN = /\(\?[=!<]|\\[1-9kpP]|\\u\{/;
/** Anthropic rejects a request if a tool has an argument with another name. */
const PORTABLE_NAME = /^[\w.-]{1,64}$/;

const offers = new WeakMap<ValueMap, ValueMap>();

/**
 * A tool's parameters in a form that providers accept, since one schema that they reject fails the whole request.
 * A constraint that must be removed is put into the description. Calls are validated against the original.
 */
export function offeredSchema(parameters: ValueMap): ValueMap {
  return obtain(offers, parameters, () => portable(flattened(repairSchema(parameters).schema)));
}

/** The arguments whose names some providers reject. They cannot be rewritten. */
export function unportableNames(parameters: ValueMap): string[] {
  return Object.keys(mapAt(offeredSchema(parameters), "properties")).filter(
    (name) => !PORTABLE_NAME.test(name),
  );
}

interface Fields {
  readonly properties: ValueMap;
  readonly required: readonly Value[];
  /** The keywords that say more about the whole than its fields do. */
  readonly conditions: readonly ValueMap[];
}

/** One object with the properties of all the schema's branches. */
function flattened(root: ValueMap): ValueMap {
  const fieldsOf = (schema: Value | undefined): Fields => {
    if (!isMap(schema)) return { properties: {}, required: [], conditions: [] };
    const { $ref } = schema;
    const target =
      typeof $ref === "string" ? lookUp(mapAt(root, "$defs"), $ref.slice("#/$defs/".length)) : null;
    const parts = [target, ...listAt(schema, "allOf")].map(fieldsOf);
    const choices = [...listAt(schema, "anyOf"), ...listAt(schema, "oneOf")].map(fieldsOf);
    const own = mapValues(schema, (value, keyword) =>
      NOT_AT_TOP.test(keyword) && keyword !== "allOf" ? value : undefined,
    );
    const common = (choices[0]?.required ?? []).filter((name) =>
      choices.every(({ required }) => required.includes(name)),
    );
    const always = [mapAt(schema, "properties"), ...parts.map(({ properties }) => properties)];
    return {
      properties: merged(
        [
          ...always,
          merged(
            choices.map(({ properties }) => properties),
            either,
          ),
        ],
        both,
      ),
      required: [
        ...new Set([...listAt(schema, "required"), ...parts.flatMap(({ required }) => required), ...common]),
      ],
      conditions: [
        ...(Object.keys(own).length > 0 ? [own] : []),
        ...parts.flatMap(({ conditions }) => conditions),
      ],
    };
  };
  const { properties, required, conditions } = fieldsOf(root);
  const rest = mapValues(root, (value, keyword) =>
    NOT_AT_TOP.test(keyword) || keyword === "$ref" ? undefined : value,
  );
  const schema = { ...rest, type: "object", properties, ...(required.length > 0 && { required }) };
  return conditions.reduce<ValueMap>((noted, each) => withNote(noted, mustMatch(each)), schema);
}

function merged(maps: readonly ValueMap[], join: (schemas: Value[]) => Value): ValueMap {
  const names = [...new Set(maps.flatMap((map) => Object.keys(map)))];
  return Object.fromEntries(
    names.map((name) => {
      const distinct = new Map(
        maps.flatMap((map) => lookUp(map, name) ?? []).map((each) => [JSON.stringify(each), each]),
      );
      const [first = {}, ...others] = distinct.values();
      return [name, others.length > 0 ? join([first, ...others]) : first];
    }),
  );
}

const either = (anyOf: Value[]): Value => ({ anyOf });
/** Where two schemas have the same keyword, the first one's is shown. */
const both = (schemas: Value[]): Value => Object.assign({}, ...schemas.filter(isMap).toReversed());

function portable(written: ValueMap): ValueMap {
  const rejected = mapValues(written, (value, keyword) => (isRejected(keyword, value) ? value : undefined));
  const kept = mapValues(written, (value, keyword) => {
    if (
      keyword in rejected ||
      isRounded(value) ||
      (keyword === "enum" && listAt(written, keyword).some(isRounded))
    )
      return undefined;
    if (keyword === "properties" && isMap(value))
      return mapValues(value, (part) => (part === false ? undefined : part));
    if (keyword === "anyOf" && isList(value) && !value.every(isNever))
      return value.filter((part) => !isNever(part));
    return value;
  });
  const schema = mapSubschemas(kept, (part) => (isMap(part) ? portable(part) : part));
  const complete = { ...schema, ...missingItems(schema), ...missingProperties(schema) };
  return Object.keys(rejected).length > 0 ? withNote(complete, mustMatch(rejected)) : complete;
}

function isRejected(keyword: string, value: Value): boolean {
  if (keyword === "pattern") return typeof value === "string" && UNPORTABLE_PATTERN.test(value);
  return keyword === "not";
}

/** Such as the bound of a 64-bit integer, which once rounded is too large for one. */
function isRounded(value: Value): boolean {
  return typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
}

/** zod writes an optional value as a choice between this and the value. */
function isNever(schema: Value): boolean {
  return schema === false || JSON.stringify(schema) === '{"not":{}}';
}

function missingItems({ type, items }: ValueMap): ValueMap {
  return [type].flat().includes("array") && !isMap(items) ? { items: {} } : {};
}

/** Gemini wants a schema for each property, and a property for each required name. */
function missingProperties(schema: ValueMap): ValueMap {
  if (!("properties" in schema)) return {};
  const properties = mapValues(mapAt(schema, "properties"), (part) => (isMap(part) ? part : {}));
  const undeclared = listAt(schema, "required").filter(
    (name) => typeof name === "string" && !Object.hasOwn(properties, name),
  );
  return { properties: { ...properties, ...Object.fromEntries(undeclared.map((name) => [name, {}])) } };
}

function mustMatch(constraint: ValueMap): string {
  return `Must also match this JSON Schema: ${JSON.stringify(constraint)}`;
}

function listAt(schema: ValueMap, keyword: string): readonly Value[] {
  const value = schema[keyword];
  return isList(value) ? value : [];
}

function mapAt(schema: ValueMap, keyword: string): ValueMap {
  const value = schema[keyword];
  return isMap(value) ? value : {};
}
