import { locate } from "../../../compiler/1-parse/scalar-text.js";
import { entriesIn, itemsOf, type YamlEntry, type YamlNode } from "../../../compiler/1-parse/yaml.js";
import type { ExpressionOf } from "../../../compiler/3-ir/expression.js";
import { TYPE_NAME } from "../../../compiler/3-ir/type-notation.js";
import { showType, type Type } from "../../../compiler/3-ir/types.js";
import { mentionOf, type Entity } from "../symbols.js";
import type { IndexedFile } from "./file.js";

/** The names and fields of the types that a file declares, under `types`, `inputs`, `returns` and each `output`. */
export function indexTypes(file: IndexedFile): void {
  const { parameters, returns, types } = file.workflow;
  for (const { key, node } of itemsOf(file.top("types")).flatMap((item) => definitionsIn(file, item))) {
    const type = types.get(key.text);
    if (!type) continue;
    file.symbols.add(typeNamed(file, key.text, type), { ...mentionOf(key.text, key.span), role: "declares" });
    declare(file, node, type);
  }
  for (const { key, node } of entriesIn(file.top("inputs")))
    declare(file, node, parameters.find(({ span }) => span === key.span)?.type);
  declare(file, file.top("returns"), returns?.type);
  for (const step of file.steps)
    if (step.kind === "model") declare(file, file.keyOf(step, "output"), step.output?.type);
}

/** An item of `types` is a map of them, or the path of a file that lowering has read. */
function definitionsIn({ sources }: IndexedFile, item: YamlNode): readonly YamlEntry[] {
  if (item.kind !== "scalar") return entriesIn(item);
  const ending = `/${item.text.replace(/^(\.\.?\/)+/, "")}`;
  const path = sources.touched.find(
    (each) => each.replaceAll("\\", "/").endsWith(ending) && sources.open(each),
  );
  return path === undefined ? [] : entriesIn(sources.peek(path));
}

function declare(file: IndexedFile, node: YamlNode | undefined, type: Type | undefined): void {
  if (node?.kind === "scalar") {
    const [name = ""] = TYPE_NAME.exec(node.text) ?? [];
    const index = node.text.indexOf(name);
    const named = node.text.includes("|") ? undefined : file.workflow.types.get(name);
    const span = locate(node).spanOf(index, index + name.length);
    if (named) file.symbols.add(typeNamed(file, name, named), { span, role: "reads", spelling: "name" });
  }
  if (type?.kind === "list" && node?.kind === "list") declare(file, node.items[0], type.item);
  if (type?.kind !== "record") return;
  for (const { key, node: inner } of entriesIn(node)) {
    const name = key.text.replace(/\?$/, "");
    const field = type.fields.get(name);
    if (!field) continue;
    file.symbols.add(fieldOf(file, type, name), {
      ...mentionOf(name, key.span),
      role: "declares",
      type: () => field.type,
    });
    declare(file, inner, field.type);
  }
}

function typeNamed({ symbols }: IndexedFile, name: string, type: Type): Entity {
  const shape = showType(type);
  const entity = symbols.entity("type", name, undefined, shape);
  return Object.assign(entity, {
    signature: `type ${name} = ${shape}`,
    pinned: "other programs may share its file",
  });
}

export function indexField(file: IndexedFile, field: ExpressionOf<"field">): void {
  const mention = mentionOf(field.name, field.span);
  if (mention.spelling === "none") return;
  const entity = fieldOf(file, file.typing.of(field.of), field.name);
  file.symbols.add(entity, { ...mention, role: "reads", type: () => file.typing.of(field) });
}

/** Types are structural, so a field belongs to a shape, whichever step or file produced the value. */
function fieldOf({ symbols }: IndexedFile, owner: Type, name: string): Entity {
  const entity = symbols.entity("field", name, undefined, showType(owner));
  entity.pinned = "a field's name is part of what the model is asked for";
  return entity;
}
