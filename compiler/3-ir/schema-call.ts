import type { z } from "../../runtime/core/index.js";
import { kindOf, type FieldType, type Type } from "./types.js";

/** A function of the runtime's `z`, and its argument. */
export type SchemaCall =
  | { readonly name: Exclude<keyof typeof z, "enum" | "array" | "object" | "optional"> }
  | { readonly name: "enum"; readonly values: readonly string[] }
  | { readonly name: "array"; readonly item: Type }
  | { readonly name: "object"; readonly fields: ReadonlyMap<string, FieldType> };

/** How a run checks a type. The emitter writes this call and the verifier makes it, so both read a reply alike. */
export function schemaCallFor(type: Type): SchemaCall {
  return kindOf(type).schemaCall(type);
}
