import { schemaCallFor } from "../../3-ir/schema-call.js";
import { loosened, showType, type Type } from "../../3-ir/types.js";
import {
  array,
  atom,
  braces,
  method,
  object,
  propertyName,
  quoted,
  statement,
  string,
  type Code,
} from "./code.js";
import type { TypedModule } from "./file.js";

export function typeText(file: TypedModule, type: Type): string {
  // All text is `string` to TypeScript, so a record that a step builds gets the name too.
  const named = nameOf(file, type, loosened);
  if (named === undefined) return spelt(file, type);
  const home = file.homeOf(named);
  if (home) return file.importFrom(home.source, typeText(home, type), "type ");
  return file.declare("types", named, (name) => {
    const body =
      type.kind === "record" && type.fields.size > 0
        ? braces(fieldsOf(file, type).map((field) => statement(field)))
        : spelt(file, type);
    return [`export type ${name} = `, body, ";"];
  });
}

/** The name that the file has for a record or an enum of this shape. */
function nameOf(
  { types }: TypedModule,
  type: Type,
  view: (type: Type) => Type = (same) => same,
): string | undefined {
  if (types.size === 0 || (type.kind !== "record" && type.kind !== "enum")) return undefined;
  const shape = showType(view(type));
  return [...types].find(([, each]) => each.kind === type.kind && showType(view(each)) === shape)?.[0];
}

function fieldsOf(file: TypedModule, { fields }: Type & { kind: "record" }): string[] {
  return [...fields].map(
    ([name, field]) => `${propertyName(name)}${field.isOptional ? "?" : ""}: ${typeText(file, field.type)}`,
  );
}

function spelt(file: TypedModule, type: Type): string {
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
    case "record":
      return type.fields.size === 0 ? file.runtimeType("ValueMap") : `{ ${fieldsOf(file, type).join("; ")} }`;
    default:
      return type.kind;
  }
}

export function isUnion({ kind }: Type): boolean {
  return kind === "any" || kind === "boolean" || kind === "enum";
}

/** The type as it must be written before `[]`. */
export function itemText(file: TypedModule, item: Type): string {
  return item.kind === "enum" || item.kind === "list" ? `(${typeText(file, item)})` : typeText(file, item);
}

/** The zod schema that checks the type at run time. */
export function schemaOf(file: TypedModule, type: Type, isOptional: boolean = false): Code {
  if (isOptional) return method(file.runtime("z"), "optional", schemaOf(file, type));
  const named = nameOf(file, type);
  if (named === undefined) return speltSchema(file, type);
  const home = file.homeOf(named);
  return atom(
    home ? file.importFrom(home.source, declareSchema(home, named, type)) : declareSchema(file, named, type),
  );
}

function declareSchema(file: TypedModule, named: string, type: Type): string {
  const wanted = `${named.charAt(0).toLowerCase()}${named.slice(1)}Schema`;
  // Without this, the declaration of an exported schema would have to name zod, which the application may not see.
  const annotation = file.exportsSchemas ? `: ${file.runtimeType("Schema")}<${typeText(file, type)}>` : "";
  return file.declare("schemas", wanted, (name) => [
    `const ${name}${annotation} = `,
    speltSchema(file, type).doc,
    ";",
  ]);
}

function speltSchema(file: TypedModule, type: Type): Code {
  const z = file.runtime("z");
  const call = schemaCallFor(type);
  switch (call.name) {
    case "enum":
      return method(z, call.name, array(call.values.map(string)));
    case "array":
      return method(z, call.name, schemaOf(file, call.item));
    case "object":
      return method(
        z,
        call.name,
        object([...call.fields].map(([name, field]) => [name, schemaOf(file, field.type, field.isOptional)])),
      );
    default:
      return method(z, call.name);
  }
}
