import { innerTypes, unfolded, type Type } from "../../3-ir/types.js";

/** Whether a value of the type can hold no free text: only enums, truth values, numbers and dates. */
export function isVerdict(written: Type, open: readonly Type[] = []): boolean {
  const type = unfolded(written);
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
    case "record":
    case "union":
      return open.includes(type) || innerTypes(type).every((part) => isVerdict(part, [...open, type]));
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
