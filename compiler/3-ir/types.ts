import { isList, isLongInteger, isMap, type Value } from "../../runtime/core/index.js";

/** Types are gradual: `any` raises no alarm, and a mistake is reported only where the shape is known. */
export type Type = Shape & {
  readonly origin?: Origin;
  /** A number in a server's arguments or result may also be the digits of an integer that is too long for a number. */
  readonly takesLong?: true;
};

type Shape =
  | { readonly kind: "any" | "never" | "null" | "boolean" | "number" | "integer" | "string" }
  /** Text that may stand for a number, a list or a map, and is checked when it is used as one. */
  | { readonly kind: "untyped-text" }
  | { readonly kind: "enum"; readonly values: readonly string[] }
  | { readonly kind: "list"; readonly item: Type }
  /** A map whose keys are known. */
  | { readonly kind: "record"; readonly fields: ReadonlyMap<string, FieldType> }
  | { readonly kind: "map"; readonly value: Type };

/**
 * Where text comes from, which limits what it may be read as. Each has the limits of those before it.
 * A `piece` that is cut from untyped text is no truth value. Text `derived` from a declared string equals only the
 * same text. A `declared` string is not ordered or computed as a number either.
 */
const ORIGINS = [undefined, "piece", "derived", "declared"] as const;
export type Origin = NonNullable<(typeof ORIGINS)[number]>;

export interface FieldType {
  readonly type: Type;
  readonly isOptional: boolean;
}

export const ANY: Type = { kind: "any" };
export const NEVER: Type = { kind: "never" };
export const NULL: Type = { kind: "null" };
export const BOOLEAN: Type = { kind: "boolean" };
export const NUMBER: Type = { kind: "number" };
export const INTEGER: Type = { kind: "integer" };
export const STRING: Type = { kind: "string", origin: "declared" };
export const UNTYPED_TEXT: Type = { kind: "untyped-text" };

/** A value that a loop wraps again and again would otherwise have a type with no end. */
const MAX_INFERRED_DEPTH = 12;

export function listOf(item: Type): Type {
  return { kind: "list", item };
}

export function mapTo(value: Type): Type {
  return { kind: "map", value };
}

export function isNumeric({ kind }: Type): boolean {
  return kind === "number" || kind === "integer";
}

export function isText({ kind }: Type): boolean {
  return kind === "string" || kind === "untyped-text" || kind === "enum";
}

/** Whether only a run can tell what the value stands for. */
export function isUnknown({ kind }: Type): boolean {
  return kind === "any" || kind === "untyped-text" || kind === "never";
}

/** Only text, and a value that may be text, has an origin. */
export function withOrigin(type: Type, origin: Origin | undefined): Type {
  const mayHaveOne = type.kind === "string" || type.kind === "untyped-text" || type.kind === "any";
  return mayHaveOne && type.origin !== origin ? { ...type, origin } : type;
}

/** `None` fits any origin, so that an optional string is still text. */
function rankOf({ kind, origin }: Type): number {
  return ORIGINS.indexOf(kind === "null" || kind === "never" ? "declared" : origin);
}

/** What a parameter's default says about the values that may replace it. */
export function typeOfDefault(value: Value): Type {
  if (isList(value)) return listOf(ANY);
  if (isMap(value)) return mapTo(ANY);
  if (typeof value === "number") return NUMBER;
  if (typeof value === "boolean") return BOOLEAN;
  return value === null ? ANY : UNTYPED_TEXT;
}

/** What a loop over the type gives: a list's items or a map's keys. */
export function itemType(type: Type): Type {
  if (type.kind === "never") return type;
  return type.kind === "list" ? type.item : ANY;
}

/** What a record's type says of one field. */
export function fieldIn(owner: Type | undefined, name: string): FieldType | undefined {
  return owner?.kind === "record" ? owner.fields.get(name) : undefined;
}

/** The type at the end of a path of fields. Nothing unless a record declares each of them. */
export function typeAtPath(root: Type | undefined, path: readonly string[]): Type | undefined {
  return path.reduce((owner, name) => fieldIn(owner, name)?.type, root);
}

/** The least type that holds the values of both. */
export function join(a: Type, b: Type): Type {
  if (isSubtype(b, a)) return a;
  if (isSubtype(a, b)) return b;
  if (a.kind === "enum" && b.kind === "enum")
    return { kind: "enum", values: [...new Set([...a.values, ...b.values])] };
  if (a.kind === "list" && b.kind === "list") return listOf(join(a.item, b.item));
  if (a.kind === "record" && b.kind === "record" && a.fields.size === b.fields.size) {
    const fields = [...a.fields].flatMap(([name, left]) => {
      const right = b.fields.get(name);
      return right
        ? [
            [
              name,
              { type: join(left.type, right.type), isOptional: left.isOptional || right.isOptional },
            ] as const,
          ]
        : [];
    });
    if (fields.length === a.fields.size) return { kind: "record", fields: new Map(fields) };
  }
  if (isMapLike(a) && isMapLike(b)) return mapTo(ANY);
  const shape = isText(a) && isText(b) ? UNTYPED_TEXT : ANY;
  return withOrigin(shape, ORIGINS[Math.min(rankOf(a), rankOf(b))]);
}

export function joinAll(types: readonly Type[]): Type {
  return types.reduce(join, NEVER);
}

export function isMapLike({ kind }: Type): boolean {
  return kind === "record" || kind === "map";
}

export function mayBeCollection(type: Type): boolean {
  return type.kind === "any" || type.kind === "list" || isMapLike(type);
}

/** Whether every value of the first type is one of the second, for TypeScript too. */
export function isSubtype(type: Type, of: Type): boolean {
  if (rankOf(type) < rankOf(of) && of.origin && !(type.kind === "enum" && of.kind === "string")) return false;
  if (type === of || of.kind === "any" || type.kind === "never") return true;
  switch (of.kind) {
    case "number":
      return isNumeric(type);
    case "untyped-text":
      return isText(type);
    case "string":
      return type.kind === "string" || type.kind === "enum";
    case "enum":
      return type.kind === "enum" && type.values.every((value) => of.values.includes(value));
    case "list":
      return type.kind === "list" && isSubtype(type.item, of.item);
    case "map":
      return type.kind === "map"
        ? isSubtype(type.value, of.value)
        : type.kind === "record" && of.value.kind === "any";
    case "record":
      return (
        type.kind === "record" &&
        [...type.fields.keys()].every((name) => of.fields.has(name)) &&
        [...of.fields].every(([name, wanted]) => {
          const found = type.fields.get(name);
          return found
            ? isSubtype(found.type, wanted.type) && (wanted.isOptional || !found.isOptional)
            : wanted.isOptional;
        })
      );
    default:
      return type.kind === of.kind;
  }
}

/** Whether a value of the first type could pass a run-time check for the second. */
export function mayFit(type: Type, wanted: Type): boolean {
  if (isUnknown(type) || wanted.kind === "any" || wanted.kind === "untyped-text") return true;
  if ((type.takesLong && wanted.kind === "string") || (wanted.takesLong && type.kind === "string"))
    return true;
  if (type.kind === "enum" && wanted.kind === "enum") return isSubtype(type, wanted);
  if (type.kind === "list" && wanted.kind === "list") return mayFit(type.item, wanted.item);
  if (type.kind === "record" && wanted.kind === "record") {
    return [...wanted.fields].every(([name, field]) => {
      const found = type.fields.get(name);
      return found
        ? mayFit(found.type, field.type) && (field.isOptional || !found.isOptional)
        : field.isOptional;
    });
  }
  return (
    [isNumeric, isText, isMapLike].some((family) => family(type) && family(wanted)) ||
    type.kind === wanted.kind
  );
}

/** Whether the value is of the type as it stands, with no text standing for anything else. */
export function holds(type: Type, value: Value): boolean {
  if (type.takesLong && isLongInteger(value)) return true;
  switch (type.kind) {
    case "enum":
      return typeof value === "string" && type.values.includes(value);
    case "list":
      return isList(value) && value.every((item) => holds(type.item, item));
    case "record":
      return (
        isMap(value) &&
        Object.keys(value).every((name) => type.fields.has(name)) &&
        [...type.fields].every(([name, field]) =>
          Object.hasOwn(value, name) ? holds(field.type, value[name] ?? null) : field.isOptional,
        )
      );
    case "integer":
      return Number.isSafeInteger(value);
    default:
      return isSubtype(
        typeof value === "string" ? STRING : value === null ? NULL : typeOfDefault(value),
        type,
      );
  }
}

export function limitDepth(type: Type, depth: number = MAX_INFERRED_DEPTH): Type {
  const isNested = type.kind === "list" || isMapLike(type);
  return isNested && depth === 0 ? ANY : mapParts(type, (part) => limitDepth(part, depth - 1));
}

export function withoutNever(type: Type): Type {
  return type.kind === "never" ? ANY : mapParts(type, withoutNever);
}

/** The type of a value whose texts nobody declared, and which may therefore hold numbers or JSON. */
export function loosened(type: Type): Type {
  return type.kind === "string" ? UNTYPED_TEXT : withOrigin(mapParts(type, loosened), undefined);
}

/** A tool's string, such as a file's text, may hold a list or a map, but is no number. */
export function asToolResult(type: Type): Type {
  return type.kind === "string" ? withOrigin(UNTYPED_TEXT, "declared") : mapParts(type, asToolResult);
}

/** Whether TypeScript, which has one type for all text and one for all numbers, takes the two for the same. */
export function isSameInTypeScript(a: Type, b: Type): boolean {
  const erased = (type: Type): Type => (type.kind === "integer" ? NUMBER : mapParts(type, erased));
  const seen = (type: Type): Type => erased(loosened(withoutNever(type)));
  return isSubtype(seen(a), seen(b)) && isSubtype(seen(b), seen(a));
}

function mapParts(type: Type, change: (part: Type) => Type): Type {
  if (type.kind === "list") return listOf(change(type.item));
  if (type.kind === "map") return mapTo(change(type.value));
  if (type.kind !== "record") return type;
  return {
    kind: "record",
    fields: new Map([...type.fields].map(([name, field]) => [name, { ...field, type: change(field.type) }])),
  };
}

/** The type in the notation that authors write. */
export function showType(type: Type): string {
  switch (type.kind) {
    case "enum":
      return type.values.join(" | ");
    case "list":
      return type.item.kind === "enum" ? `[${showType(type.item)}]` : `${showType(type.item)}[]`;
    case "record":
      return `{${[...type.fields].map(([name, field]) => `${name}${field.isOptional ? "?" : ""}: ${showType(field.type)}`).join(", ")}}`;
    case "untyped-text":
      return "text";
    case "never":
      return "any";
    default:
      return type.kind;
  }
}
