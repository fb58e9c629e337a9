/** Derives the fields of a form from a JSON Schema. */

import { entriesIn, entryOf, type YamlNode } from "../../compiler/1-parse/yaml.js";
import type { Schema } from "../../toolchain/studio/protocol.js";

export interface Field {
  readonly key: string;
  readonly description: string;
  readonly isRequired: boolean;
  /** The language accepts it and does nothing with it. */
  readonly isIgnored: boolean;
  readonly shapes: readonly Shape[];
}

/**
 * One way to write a value. `text` is always a string, and a `value` is whatever it looks like. A `prompt` is text or a
 * file. `steps` are edited in the graph. A `group` has the language's keys, and a `map` the author's.
 */
export type Shape =
  | { readonly kind: "text" | "value" | "prompt" | "type" | "steps" }
  | { readonly kind: "choice"; readonly choices: readonly unknown[] }
  | { readonly kind: "group"; readonly fields: readonly Field[] }
  | { readonly kind: "list" | "map"; readonly of: Schema };

/** Stands for a type in the language's own notation. */
export const TYPE: Schema = { type: "type" };

export function fieldOf(key: string, schema: Schema, isRequired: boolean): Field {
  const { description = "", deprecated: isIgnored = false } = schema;
  return { key, description, isRequired, isIgnored, shapes: shapesOf(schema) };
}

/** The first is the one that a new value gets. */
export function shapesOf(schema: Schema): Shape[] {
  const alternatives = alternativesOf(schema);
  const types = new Set(
    alternatives.flatMap(({ type, properties }) => type ?? (properties ? "object" : "any")),
  );
  if (types.has("type")) return [{ kind: "type" }];
  if (types.has("any")) return [{ kind: "value" }, { kind: "list", of: {} }, { kind: "map", of: {} }];
  if (types.has("string") && alternatives.some(({ required }) => required?.join() === "file"))
    return [{ kind: "prompt" }];
  const [scalars, collections] = [scalarShapes(alternatives, types), alternatives.flatMap(collectionShapes)];
  // Where the text is only short for a list of one name, a list is what the author is after.
  const isShortForList =
    !types.has("number") && collections.some((each) => each.kind === "list" && each.of.type === "string");
  return isShortForList ? [...collections, ...scalars] : [...scalars, ...collections];
}

function scalarShapes(alternatives: readonly Schema[], types: ReadonlySet<string>): Shape[] {
  const isFlag = types.has("boolean") && !types.has("number");
  const choices = isFlag ? [true, false] : alternatives.flatMap((each) => each.enum ?? each.const ?? []);
  if (choices.length > 0) return [{ kind: "choice", choices }];
  // The schema lets a number or a boolean stand for text.
  if (types.has("string") && (types.has("boolean") || !types.has("number"))) return [{ kind: "text" }];
  return types.has("number") || types.has("integer") ? [{ kind: "value" }] : [];
}

function collectionShapes(schema: Schema): Shape[] {
  const { type, items = {}, properties, required = [], additionalProperties: others } = schema;
  if (properties) {
    const fields = Object.entries(properties).map(([key, each]) =>
      fieldOf(key, each, required.includes(key)),
    );
    return [{ kind: "group", fields }];
  }
  if (type === "array") return [items.$ref ? { kind: "steps" } : { kind: "list", of: items }];
  if (type !== "object") return [];
  const of = typeof others === "object" ? others : {};
  return [shapesOf(of)[0]?.kind === "steps" ? { kind: "steps" } : { kind: "map", of }];
}

export function alternativesOf(schema: Schema | boolean | undefined): Schema[] {
  return typeof schema !== "object" ? [] : (schema.anyOf?.flatMap(alternativesOf) ?? [schema]);
}

export function isBlank(node: YamlNode | undefined): boolean {
  return !node || (node.kind === "scalar" && node.value === null);
}

/** The shape that a value is written in. Undefined if it fits none, and can be shown only as YAML. */
export function shapeFor(shapes: readonly Shape[], node: YamlNode | undefined): Shape | undefined {
  if (!node || isBlank(node)) return shapes[0];
  const keysKnownTo = (shape: Shape): number =>
    shape.kind === "group" ? shape.fields.filter(({ key }) => entryOf(node, key)).length : 0;
  const [best] = shapes
    .filter((shape) => fits(shape, node))
    .toSorted((a, b) => keysKnownTo(b) - keysKnownTo(a));
  // A flag may be `${NAME}`, and a wrong value is mended where it stands.
  return best ?? (node.kind === "scalar" ? { kind: "value" } : undefined);
}

function fits(shape: Shape, node: YamlNode): boolean {
  switch (shape.kind) {
    case "text":
    case "value":
      return node.kind === "scalar";
    case "choice":
      return shape.choices.includes(node.value);
    case "prompt":
      return node.kind === "scalar" || (entriesIn(node).length === 1 && entryOf(node, "file") !== undefined);
    case "type":
      return node.kind !== "list" || (node.items.length === 1 && node.items[0]!.kind !== "list");
    case "steps":
      return node.kind !== "scalar";
    case "list":
      return node.kind === "list";
    case "group":
    case "map":
      return node.kind === "map";
  }
}

/** The key that a group is known by, and that a text stands for where both are allowed. */
export function mainKeyOf(fields: readonly Field[]): string {
  return (fields.find(({ isRequired }) => isRequired) ?? fields[0]!).key;
}
