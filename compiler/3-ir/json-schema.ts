import { mapOf, type ValueMap } from "../../runtime/core/index.js";
import { kindOf, type Type } from "./types.js";

export function jsonSchemaOf(type: Type): ValueMap {
  return kindOf(type).jsonSchema(type);
}

export type PropertySchema = {
  readonly name: string;
  readonly schema: ValueMap;
  readonly isOptional: boolean;
};

export function objectOf(fields: readonly PropertySchema[]): {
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
