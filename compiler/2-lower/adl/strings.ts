import type { Chatbot, Operand } from "../../3-ir/chatbot/index.js";
import { declaredTools } from "../../3-ir/custom-tools.js";
import { toolType } from "../../3-ir/tools.js";
import { fieldIn, type Type } from "../../3-ir/types.js";
import { typeOfTool } from "../custom-tools/schema-type.js";

/** Whether the operand is a function's result, or a field of one, that the function declares as a string. */
export function isDeclaredString(chatbot: Chatbot, operand: Operand): boolean {
  if (operand.kind !== "arg" || chatbot.agents.has(operand.owner)) return false;
  const result = resultTypeOf(chatbot, operand.owner);
  const type = fieldIn(result, operand.name)?.type ?? (operand.name === "result" ? result : undefined);
  return type?.origin === "declared";
}

function resultTypeOf({ functions, customTools }: Chatbot, name: string): Type | undefined {
  const found = functions.get(name);
  if (!found || found.kind === "python") return undefined;
  if (found.kind === "workflow") return found.analysis.program.entry.returns?.type;
  if (found.kind === "built-in") return toolType(found.spec.name)?.returns;
  const tool = declaredTools(customTools).find(({ spec }) => spec.name === found.spec.name);
  return tool && typeOfTool(tool).returns;
}
