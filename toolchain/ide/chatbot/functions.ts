import type { Span } from "../../../compiler/1-parse/source.js";
import type { Chatbot, ChatFunction } from "../../../compiler/3-ir/chatbot/index.js";
import { isMap } from "../../../runtime/core/index.js";
import type { Entity, Symbols } from "../symbols.js";
import { findTool } from "../workflow/tools.js";

export function functionOf(symbols: Symbols, chatbot: Chatbot, name: string): Entity | undefined {
  const found = chatbot.functions.get(name);
  if (!found) return undefined;
  const { properties } = found.spec.parameters;
  const entity = symbols.entity("tool", name, undefined, chatbot.file.path);
  entity.signature = `${name}(${Object.keys(isMap(properties) ? properties : {}).join(", ")})`;
  entity.description = found.spec.description;
  entity.pinned = "a function's name is given where it is defined";
  const span = definitionOf(chatbot, found);
  if (span) symbols.add(entity, { span, role: "declares", spelling: "alias" });
  return entity;
}

function definitionOf(chatbot: Chatbot, found: ChatFunction): Span | undefined {
  if (found.kind === "workflow") return found.analysis.program.entry.span;
  return found.kind === "python" ? found.span : findTool(chatbot, found.spec.name)?.definition;
}
