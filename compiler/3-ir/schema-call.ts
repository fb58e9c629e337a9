import type { FieldType, Type } from "./types.js";

/** A function of the runtime's `z`, and what it is given. */
export type SchemaCall =
  | {
      readonly name:
        "string" | "text" | "number" | "int" | "longNumber" | "longInt" | "boolean" | "map" | "value";
    }
  | { readonly name: "enum"; readonly values: readonly string[] }
  | { readonly name: "array"; readonly item: Type }
  | { readonly name: "object"; readonly fields: ReadonlyMap<string, FieldType> };

/** How a run checks a type. The emitter writes this call, and the verifier makes it, so the two read a reply alike. */
export function schemaCallFor(type: Type): SchemaCall {
  if (type.takesLong) return { name: type.kind === "integer" ? "longInt" : "longNumber" };
  switch (type.kind) {
    case "integer":
      return { name: "int" };
    case "untyped-text":
      return { name: "text" };
    case "enum":
      return { name: "enum", values: type.values };
    case "list":
      return { name: "array", item: type.item };
    case "record":
      return type.fields.size === 0 ? { name: "map" } : { name: "object", fields: type.fields };
    case "any":
    case "never":
    case "null":
      return { name: "value" };
    default:
      return { name: type.kind };
  }
}
