import {
  conform,
  lookUp,
  OUTSIDE_TOOLS,
  z,
  type Schema,
  type ToolSpec,
  type Value,
  type ValueMap,
} from "../core/index.js";
import type { Tool } from "./define.js";
import { NAMED_ONLY_TOOLS, READ_ONLY_TOOLS, TOOL_SIGNATURES, type ToolSignature } from "./signatures.js";

/** A type of signatures.ts, as a model is told of it and as an argument is checked against it. */
interface Shape {
  readonly json: ValueMap;
  readonly schema: Schema<Value>;
}

interface Parameter extends Shape {
  readonly name: string;
  readonly isOptional: boolean;
}

const SCALARS: Readonly<Record<string, () => Schema<Value>>> = {
  string: z.string,
  number: z.number,
  integer: z.int,
  boolean: z.boolean,
};

export function specOf(name: string, tool: Tool): ToolSpec {
  const readOnly = READ_ONLY_TOOLS.has(name);
  const { description, idempotent = readOnly, unsafeWith, isHttp } = tool;
  const parameters = parametersOf(name);
  const properties = parameters.map(({ name, json }) => {
    const hint = lookUp<string>({ ...tool.parameters }, name);
    return [name, hint ? { ...json, description: hint } : json] as const;
  });
  return {
    name,
    description,
    parameters: {
      type: "object",
      properties: Object.fromEntries(properties),
      required: parameters.filter(({ isOptional }) => !isOptional).map(({ name }) => name),
    },
    ...(readOnly && { readOnly }),
    ...(idempotent && { idempotent }),
    ...(unsafeWith && { unsafeWith }),
    ...(!readOnly && !OUTSIDE_TOOLS.includes(name) && { isConfined: !isHttp }),
    ...(isHttp && { isHttp }),
    ...(NAMED_ONLY_TOOLS.has(name) && { onlyWhenNamed: true }),
  };
}

/** Checks a call against the tool's signature. Null means that an argument is left out, as models often write it. */
export function readArguments(tool: string, given: ValueMap): ValueMap {
  const parameters = parametersOf(tool);
  const names = parameters.map(({ name }) => name);
  const unknown = Object.keys(given).find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new Error(`there is no parameter \`${unknown}\`; ${tool} takes ${names.join(", ")}`);
  return Object.fromEntries(
    parameters.flatMap(({ name, isOptional, schema }) => {
      const value = lookUp(given, name) ?? null;
      if (value !== null) return [[name, conform(schema, value, `\`${name}\``)]];
      if (isOptional) return [];
      throw new Error(`the argument \`${name}\` is missing`);
    }),
  );
}

function parametersOf(tool: string): Parameter[] {
  const parameters = Object.entries(lookUp<ToolSignature>(TOOL_SIGNATURES, tool)?.parameters ?? {});
  return parameters.map(([key, notation]) => ({
    name: key.replace(/\?$/, ""),
    isOptional: key.endsWith("?"),
    ...shapeOf(notation),
  }));
}

function shapeOf(written: string): Shape {
  if (written.endsWith("[]")) {
    const { json, schema } = shapeOf(written.slice(0, -2));
    return { json: { type: "array", items: json }, schema: z.array(schema) };
  }
  if (written === "any") return { json: {}, schema: z.value() };
  const scalar = lookUp(SCALARS, written);
  if (scalar) return { json: { type: written }, schema: scalar() };
  const words = written.split(" | ");
  return { json: { type: "string", enum: words }, schema: z.enum(words) };
}
