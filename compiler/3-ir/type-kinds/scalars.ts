import { isLongInteger } from "../../../runtime/core/index.js";
import { isNumeric, type TypeOf } from "../types.js";
import { SIMPLE, type TypeKind } from "./kind.js";

export const anyKind: TypeKind<TypeOf<"any">> = {
  ...SIMPLE,
  family: "any",
  keyword: { kind: "any" },
  isUnknown: true,
  hasOrigin: true,
  includes: () => true,
  holds: ({ origin }, value) => !origin || typeof value === "string" || value === null,
  jsonSchema: () => ({}),
  schemaCall: () => ({ name: "value" }),
};

/** The type of no value, such as an item of `[]`. Type inference starts from it. */
export const neverKind: TypeKind<TypeOf<"never">> = {
  ...SIMPLE,
  family: "never",
  isUnknown: true,
  holds: () => false,
  show: () => "any",
  jsonSchema: () => ({}),
  schemaCall: () => ({ name: "value" }),
};

export const nullKind: TypeKind<TypeOf<"null">> = {
  ...SIMPLE,
  family: "null",
  holds: (_, value) => value === null,
  jsonSchema: () => ({ type: "null" }),
  schemaCall: () => ({ name: "value" }),
};

export const booleanKind: TypeKind<TypeOf<"boolean">> = {
  ...SIMPLE,
  family: "boolean",
  keyword: { kind: "boolean" },
  holds: (_, value) => typeof value === "boolean",
  values: () => [true, false],
  jsonSchema: () => ({ type: "boolean" }),
  schemaCall: () => ({ name: "boolean" }),
};

export const numberKind: TypeKind<TypeOf<"number">> = {
  ...SIMPLE,
  family: "number",
  keyword: { kind: "number" },
  includes: (_, other) => isNumeric(other),
  holds: ({ takesLong = false }, value) => typeof value === "number" || (takesLong && isLongInteger(value)),
  jsonSchema: () => ({ type: "number" }),
  schemaCall: ({ takesLong }) => ({ name: takesLong ? "longNumber" : "number" }),
};

export const integerKind: TypeKind<TypeOf<"integer">> = {
  ...SIMPLE,
  family: "number",
  keyword: { kind: "integer" },
  holds: ({ takesLong = false }, value) => Number.isSafeInteger(value) || (takesLong && isLongInteger(value)),
  jsonSchema: () => ({ type: "integer" }),
  schemaCall: ({ takesLong }) => ({ name: takesLong ? "longInt" : "int" }),
};
