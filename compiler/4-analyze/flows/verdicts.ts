import { fieldsOf, innerTypes, itemType, unfolded, type Type } from "../../3-ir/types.js";

/**
 * Whether a value of the type can hold no free text: only enums, truth values, numbers and dates. A record may have
 * fields beyond its type, unless it is a reply that `isTrimmed`.
 */
export function isVerdict(written: Type, isTrimmed: boolean = false, open: readonly Type[] = []): boolean {
  const type = unfolded(written);
  const hasOnlyVerdicts = (): boolean =>
    open.includes(type) || innerTypes(type).every((part) => isVerdict(part, isTrimmed, [...open, type]));
  switch (type.kind) {
    case "null":
    case "boolean":
    case "number":
    case "integer":
    case "date":
    case "datetime":
    case "enum":
      return true;
    case "list":
    case "union":
      return hasOnlyVerdicts();
    // A record with no fields is any map.
    case "record":
      return isTrimmed && type.fields.size > 0 && hasOnlyVerdicts();
    // The keys of a map are free text, and `never` may be a type that was not inferred.
    case "map":
    case "never":
    case "any":
    case "string":
    case "untyped-text":
    case "file":
    case "reference":
      return false;
  }
}

/** Whether a reply of the type, or a field of it, is a verdict only without the fields that the type lacks. */
export function needsTrimming(reply: Type): boolean {
  return dependsOnTrimming(reply) || trimmedFields(reply).length > 0;
}

export function trimmedFields(reply: Type): string[] {
  return [...(fieldsOf(recordIn(reply)) ?? [])].flatMap(([name, { type }]) =>
    dependsOnTrimming(type) ? name : [],
  );
}

/** The type of the value, or of its items. */
export function recordIn(type: Type): Type {
  return type.kind === "list" ? itemType(type) : type;
}

function dependsOnTrimming(type: Type): boolean {
  return isVerdict(type, true) && !isVerdict(type);
}
