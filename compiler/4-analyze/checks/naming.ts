import { textOf } from "../../1-parse/source.js";
import { unwrapped, type Expression } from "../../3-ir/expression.js";

/** How a message refers to a value. */
export function nameOf(value: Expression, startsSentence: boolean = false): string {
  const path = pathOf(value) ?? textOf(value.span);
  return path.length <= 40 && !path.includes("\n") ? `\`${path}\`` : startsSentence ? "This" : "this value";
}

export function pathOf(written: Expression): string | undefined {
  const value = unwrapped(written);
  if (value.kind === "read") return value.variable.name;
  const owner = value.kind === "field" ? pathOf(value.of) : undefined;
  return value.kind === "field" && owner !== undefined ? `${owner}.${value.name}` : undefined;
}
