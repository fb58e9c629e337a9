import type { Expression } from "./expression.js";

/** A string is fixed: the author wrote it, so it is the same in every call. An expression varies. */
type PromptPart = string | Expression;

export function promptPartsOf(prompt: Expression): readonly PromptPart[] {
  if (prompt.kind === "text") return prompt.parts;
  return [prompt.kind === "literal" && typeof prompt.value === "string" ? prompt.value : prompt];
}
