import { readReply, WRAPPER, wrappers } from "../replies/read.js";
import { describe, toJson } from "../values/print.js";
import {
  conform,
  definitionOf,
  extensionOf,
  isRequired,
  withoutNulls,
  type SchemaPart,
  type Schema,
} from "../values/schema.js";
import { ValueError, type ValueMap } from "../values/value.js";
import { REMINDERS } from "./reminders.js";

/** A long list may have the same mistake in each item. */
const MAX_PROBLEMS = 10;

/** The JSON Schema to request. Every field is required and an optional one may be null, as strict mode demands. */
export function formatFor(schema: Schema): ValueMap {
  const definitions = new Map<string, ValueMap>();
  const inner = jsonSchema(schema, definitions);
  const format = isWrapped(schema) ? closedObject({ [WRAPPER]: inner }) : inner;
  const whole = definitions.size > 0 ? { ...format, $defs: Object.fromEntries(definitions) } : format;
  if (isWrapped(schema)) wrappers.add(whole);
  return whole;
}

/** The JSON Schema for a sender that is no model, and so may leave out optional fields and add others. */
export function openSchema(schema: Schema): ValueMap {
  const definitions = new Map<string, ValueMap>();
  const inner = jsonSchema(schema, definitions, true);
  return definitions.size > 0 ? { ...inner, $defs: Object.fromEntries(definitions) } : inner;
}

/** Providers take only an object as a format. */
export function isWrapped(schema: Schema): boolean {
  return definitionOf(schema).type !== "object";
}

/** Asks for a format in the prompt. */
export function schemaRequest(format: ValueMap): string {
  return `${REMINDERS.typedAnswer} ${toJson(format, { ensureAscii: false })}`;
}

/** Reads a reply as the declared type, or throws an error that tells the model what is wrong. */
export function readTyped<T>(schema: Schema<T>, reply: string): T {
  const { value = null, problems = [`it holds no JSON of that type; got ${describe(reply)}`] } =
    readReply(reply, jsonSchema(schema, new Map())) ?? {};
  if (problems.length > 0)
    throw new ValueError(`the reply does not fit its type: ${problems.slice(0, MAX_PROBLEMS).join("; ")}`);
  return conform(schema, withoutNulls(schema, value), "the reply");
}

function jsonSchema(schema: SchemaPart, definitions: Map<string, ValueMap>, isOpen?: true): ValueMap {
  const convert = (part: SchemaPart): ValueMap => jsonSchema(part, definitions, isOpen);
  const extended = extensionOf(schema)?.jsonSchema(convert, definitions);
  if (extended) return extended;
  const definition = definitionOf(schema);
  if (definition.type === "object") {
    const fields = Object.entries(definition.shape);
    const properties = Object.fromEntries(fields.map(([name, each]) => [name, convert(each)]));
    if (globalThis.SPEXC_NO_WAITS || !isOpen) return closedObject(properties);
    return {
      type: "object",
      properties,
      required: fields.flatMap(([name, each]) => (isRequired(each) ? name : [])),
    };
  }
  if (definition.type === "record") return { type: "object" };
  if (definition.type === "array") return { type: "array", items: convert(definition.element) };
  if (definition.type === "optional") return { anyOf: [convert(definition.innerType), { type: "null" }] };
  if (definition.type === "enum") return { type: "string", enum: Object.values(definition.entries) };
  if (definition.type === "number") return { type: "format" in definition ? "integer" : "number" };
  return definition.type === "string" || definition.type === "boolean" ? { type: definition.type } : {};
}

export function closedObject(properties: ValueMap): ValueMap {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}
