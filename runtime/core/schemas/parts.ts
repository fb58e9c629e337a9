/** Walks a schema alongside a value. A union gives a place in the value several schemas. */
import { definitionOf, extensionOf, type SchemaPart } from "../values/schema.js";
import { entriesOf, isList, isMap, lookUp, mapOf, type Value } from "../values/value.js";

/** The plain schemas that a schema stands for, such as the members of a union. */
export function choicesIn(schema: SchemaPart | undefined): SchemaPart[] {
  if (!schema) return [];
  const definition = definitionOf(schema);
  if (definition.type === "optional") return choicesIn(definition.innerType);
  return extensionOf(schema)?.alternatives?.().flatMap(choicesIn) ?? [schema];
}

/** The plain schemas of a field, or with `null` those of a list's items. */
export function choicesAt(schemas: readonly SchemaPart[], key: string | null): SchemaPart[] {
  return schemas.flatMap((schema) => {
    const definition = definitionOf(schema);
    if (key === null) return definition.type === "array" ? choicesIn(definition.element) : [];
    return choicesIn(
      definition.type === "object" ? lookUp(definition.shape, key) : extensionOf(schema)?.values,
    );
  });
}

/** A value that fits the schema, without the fields that the schema does not declare. */
export function declaredOnly(schema: SchemaPart, value: Value): Value {
  const definition = definitionOf(schema);
  if (definition.type === "optional") return declaredOnly(definition.innerType, value);
  const visited = extensionOf(schema)?.withParts?.(value, declaredOnly);
  if (visited !== undefined) return visited;
  if (definition.type === "array" && isList(value))
    return value.map((item) => declaredOnly(definition.element, item));
  if (definition.type !== "object" || !isMap(value)) return value;
  return mapOf(
    entriesOf(value).flatMap(([key, field]) => {
      const declared = lookUp(definition.shape, String(key));
      return declared ? [[key, declaredOnly(declared, field)]] : [];
    }),
  );
}
