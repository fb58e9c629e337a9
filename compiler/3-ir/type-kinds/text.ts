import { isSubtype, isText, isUnknown, type TypeOf } from "../types.js";
import { SIMPLE, type TypeKind } from "./kind.js";

export const stringKind: TypeKind<TypeOf<"string">> = {
  ...SIMPLE,
  family: "text",
  keyword: { kind: "string", origin: "declared" },
  hasOrigin: true,
  includes: (_, other) => isText(other) && !isUnknown(other),
  holds: (_, value) => typeof value === "string",
  jsonSchema: () => ({ type: "string" }),
  schemaCall: () => ({ name: "string" }),
};

/** Text that may stand for a number, a list or a map, and is checked when it is used as one. */
export const untypedTextKind: TypeKind<TypeOf<"untyped-text">> = {
  ...SIMPLE,
  family: "text",
  isUnknown: true,
  hasOrigin: true,
  includes: (_, other) => isText(other),
  holds: (_, value) => typeof value === "string",
  show: () => "text",
  jsonSchema: () => ({ type: "string" }),
  schemaCall: () => ({ name: "text" }),
};

export const enumKind: TypeKind<TypeOf<"enum">> = {
  ...SIMPLE,
  family: "text",
  includes: ({ values }, other) =>
    other.kind === "enum" && other.values.every((word) => values.includes(word)),
  join: (a, b) => ({ kind: "enum", values: [...new Set([...a.values, ...b.values])] }),
  mayFit: (type, wanted) => isSubtype(type, wanted),
  holds: ({ values }, value) => typeof value === "string" && values.includes(value),
  values: ({ values }) => values,
  show: ({ values }) => values.join(" | "),
  jsonSchema: ({ values }) => ({ type: "string", enum: values }),
  schemaCall: ({ values }) => ({ name: "enum", values }),
};
