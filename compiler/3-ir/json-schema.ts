import { mapOf, type ValueMap } from "../../runtime/core/index.js";
import type { Type } from "./types.js";

export function jsonSchemaOf(type: Type): ValueMap {
  switch (type.kind) {
    case "any":
    case "never":
      return {};
    case "untyped-text":
      return { type: "string" };
    case "enum":
      return { type: "string", enum: type.values };
    case "list":
      return { type: "array", items: jsonSchemaOf(type.item) };
    case "map":
      return { type: "object", additionalProperties: jsonSchemaOf(type.value) };
    case "record":
      return objectOf(
        [...type.fields].map(([name, field]) => ({
          name,
          schema: jsonSchemaOf(field.type),
          isOptional: field.isOptional,
        })),
      );
    default:
      return { type: type.kind };
  }
}

export function objectOf(fields: readonly { name: string; schema: ValueMap; isOptional: boolean }[]): {
  type: "object";
  properties: Record<string, ValueMap>;
  required: string[];
} {
  return {
    type: "object",
    properties: mapOf(fields.map(({ name, schema }) => [name, schema])),
    required: fields.filter(({ isOptional }) => !isOptional).map(({ name }) => name),
  };
}
