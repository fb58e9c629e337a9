import type { Expression } from "../../3-ir/expression.js";
import { promptPartsOf } from "../../3-ir/prompt.js";
import { atom, templateLiteral, type Code } from "./code.js";
import { emit, emitAs, inText, typeOf } from "./expressions.js";
import type { ExpressionFile } from "./file.js";

/** A tagged template, from which the runtime knows the fixed parts. A prompt that has none is plain text. */
export function emitPrompt(file: ExpressionFile, prompt: Expression): Code {
  const parts = promptPartsOf(prompt);
  if (parts.every((part) => typeof part !== "string")) return emitAs(file, "text", prompt);
  const template = templateLiteral(
    parts.map((part) =>
      typeof part === "string" ? part : inText(file, emit(file, part), typeOf(file, part), part),
    ),
  );
  return atom([file.runtime("prompt").doc, template.doc]);
}
