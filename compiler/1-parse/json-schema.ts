import * as z from "zod/mini";
import { NESTED_STEP } from "./schema.js";

/** Adds the schemas of keys whose values the checker reads separately, and keeps their descriptions. */
export function refined({ shape }: z.ZodMiniObject, keys: Record<string, z.ZodMiniType>): z.ZodMiniType {
  for (const [key, schema] of Object.entries(keys))
    z.globalRegistry.add(schema, {
      description: shape[key] && z.globalRegistry.get(shape[key])?.description,
    });
  return z.strictObject({ ...shape, ...keys });
}

export function convert(schema: z.ZodMiniType): z.core.JSONSchema.BaseSchema {
  return z.toJSONSchema(schema, {
    target: "draft-7",
    override({ zodSchema, jsonSchema }) {
      if (zodSchema === NESTED_STEP) jsonSchema.$ref = "#/definitions/step";
      if (jsonSchema.additionalProperties === false) jsonSchema.patternProperties = { "^x-": {} };
      delete jsonSchema.format;
    },
  });
}

/** The same, as a part of another schema. */
export function inner(schema: z.ZodMiniType): z.core.JSONSchema.BaseSchema {
  const { $schema: _, ...rest } = convert(schema);
  return rest;
}

/** A key that may be left out, or left empty. */
export function maybe(schema: z.ZodMiniType): z.ZodMiniType {
  return z.optional(z.nullable(schema));
}
