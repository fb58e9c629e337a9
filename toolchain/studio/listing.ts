import type { Sources } from "../../compiler/1-parse/sources.js";
import { entriesIn, entryOf } from "../../compiler/1-parse/yaml.js";
import { isChatbot } from "../../compiler/2-lower/adl/detect.js";
import { chatbotJsonSchema } from "../../compiler/2-lower/adl/json-schema.js";
import { workflowJsonSchema } from "../../compiler/2-lower/agentspex/json-schema.js";
import { BUILT_IN_TOOLS, toolType } from "../../compiler/3-ir/tools.js";
import { showType, type Type } from "../../compiler/3-ir/types.js";
import { isProgram, type InputFile } from "../../compiler/project.js";
import { inputsAt } from "../system/files.js";
import type { Folder } from "./folder.js";
import type { ListedProgram, Schema, Vocabulary } from "./protocol.js";

export function yamlFilesIn(folder: Folder): InputFile[] {
  return inputsAt([folder.root]).filter(({ path }) => folder.holds(path));
}

/** The page asks at each change on disk, and `sources` keeps the files that are as they were. */
export function programsIn(folder: Folder, sources: Sources): ListedProgram[] {
  for (const path of sources.changed()) sources.forget(path);
  return yamlFilesIn(folder)
    .filter(({ path }) => isProgram(sources, path) || isChatbot(sources, path))
    .map(({ path }) => {
      const root = sources.peek(path);
      const goal = entryOf(root, "goal")?.node;
      const declared = ["inputs", "parameters"].flatMap((key) => entriesIn(entryOf(root, key)?.node));
      return {
        file: folder.nameOf(path),
        language: isChatbot(sources, path) ? "chatbot" : "workflow",
        goal: goal?.kind === "scalar" ? goal.text : "",
        parameters: [...new Set(declared.map(({ key }) => key.text.replace(/\?$/, "")))],
      };
    });
}

export function vocabulary(): Vocabulary {
  const tools = Object.fromEntries(BUILT_IN_TOOLS.map((name) => [name, argumentsOf(name)]));
  return { workflow: workflowJsonSchema(), chatbot: chatbotJsonSchema(), tools };
}

function argumentsOf(tool: string): Schema {
  const parameters = [...(toolType(tool)?.parameters ?? [])];
  return {
    required: parameters.filter(([, { isOptional }]) => !isOptional).map(([name]) => name),
    properties: Object.fromEntries(parameters.map(([name, { type }]) => [name, argumentSchema(type)])),
  };
}

/** A placeholder can stand for a value of any type, so only text is held to its own. */
function argumentSchema(type: Type): Schema {
  return {
    type: type.kind === "string" ? "string" : undefined,
    description: `Of type \`${showType(type)}\`.`,
  };
}
