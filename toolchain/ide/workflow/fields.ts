import type { ExpressionOf } from "../../../compiler/3-ir/expression.js";
import { showType, type Type } from "../../../compiler/3-ir/types.js";
import { mentionOf, type Entity } from "../symbols.js";
import type { IndexedFile } from "./file.js";

export function indexField(file: IndexedFile, field: ExpressionOf<"field">): void {
  const mention = mentionOf(field.name, field.span);
  if (mention.spelling === "none") return;
  const entity = fieldOf(file, file.typing.of(field.of), field.name);
  file.symbols.add(entity, { ...mention, role: "reads", type: () => file.typing.of(field) });
}

/** Types are structural, so a field belongs to a shape, whichever step or file gave the value. */
export function fieldOf({ symbols }: IndexedFile, owner: Type, name: string): Entity {
  const entity = symbols.entity("field", name, undefined, showType(owner));
  entity.pinned = "a field's name is part of what the model is asked for";
  return entity;
}
