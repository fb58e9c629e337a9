import type { Type } from "../../ir/types.js";
import { array, method, object, propertyName, quoted, string, type Code } from "./code.js";
import type { ModuleFile } from "./file.js";

export function typeText(file: ModuleFile, type: Type): string {
  switch (type.kind) {
    case "any":
    case "never":
      return file.runtimeType("Value");
    case "integer":
      return "number";
    case "untyped-text":
      return "string";
    case "enum":
      return type.values.map(quoted).join(" | ");
    case "list":
      return `readonly ${itemText(file, type.item)}[]`;
    case "map":
      return type.value.kind === "any"
        ? file.runtimeType("ValueMap")
        : `Record<string, ${typeText(file, type.value)}>`;
    case "record": {
      const fields = [...type.fields].map(
        ([name, field]) =>
          `${propertyName(name)}${field.isOptional ? "?" : ""}: ${typeText(file, field.type)}`,
      );
      return fields.length === 0 ? file.runtimeType("ValueMap") : `{ ${fields.join("; ")} }`;
    }
    default:
      return type.kind;
  }
}

export function isUnion({ kind }: Type): boolean {
  return kind === "any" || kind === "boolean" || kind === "enum";
}

/** The type as it must be written before `[]`. */
export function itemText(file: ModuleFile, item: Type): string {
  return item.kind === "enum" || item.kind === "list" ? `(${typeText(file, item)})` : typeText(file, item);
}

/** The zod schema that checks the type at run time. */
export function schemaOf(file: ModuleFile, type: Type, isOptional: boolean = false): Code {
  const z = file.runtime("z");
  if (isOptional) return method(z, "optional", schemaOf(file, type));
  switch (type.kind) {
    case "string":
    case "number":
    case "boolean":
    case "map":
      return method(z, type.kind);
    case "integer":
      return method(z, "int");
    case "untyped-text":
      return method(z, "text");
    case "enum":
      return method(z, "enum", array(type.values.map(string)));
    case "list":
      return method(z, "array", schemaOf(file, type.item));
    case "record":
      if (type.fields.size === 0) return method(z, "map");
      return method(
        z,
        "object",
        object([...type.fields].map(([name, field]) => [name, schemaOf(file, field.type, field.isOptional)])),
      );
    default:
      return method(z, "value");
  }
}
