import { partsOf, type Expression } from "../../ir/expression.js";
import type { Type } from "../../ir/types.js";
import { envNeeded, keyVariables, modelsNeeded, toolsNamed } from "../needs.js";
import { array, lambda, object, options, print, string, type Code } from "./code.js";
import { emit, emitOptional, emitValue } from "./expressions.js";
import type { ModuleFile } from "./file.js";
import { schemaOf } from "./types.js";

export interface Input {
  readonly name: string;
  readonly type: Type;
  readonly isOptional: boolean;
}

/** The first argument of `defineWorkflow`: what a host or a caller has to know without running the body. */
export function emitDefinition(file: ModuleFile, inputs: readonly Input[]): Code {
  const { name, goal, config, tool, isEntry } = file.workflow;
  const settings = options([...config].map(([key, value]) => [key, emit(file, value)]));
  return object([
    ["name", string(name)],
    ["goal", fromEnvironment(file, emit(file, goal), [goal])],
    ["inputs", options(inputs.map((input) => [input.name, schemaOf(file, input.type, input.isOptional)]))],
    ["config", settings && fromEnvironment(file, settings, [...config.values()])],
    ["tool", tool && !isEntry ? emitValue({ ...tool.spec }) : undefined],
    ["needs", isEntry ? emitNeeds(file) : undefined],
    ["keys", isEntry ? nonEmpty(keyVariables(file.analysis).map(string)) : undefined],
  ]);
}

function emitNeeds(file: ModuleFile): Code | undefined {
  const { analysis } = file;
  const models = modelsNeeded(analysis);
  const codes = models.map(({ model, apiBase }) =>
    object([
      ["model", emit(file, model)],
      ["apiBase", emitOptional(file, "text", apiBase)],
    ]),
  );
  const distinct = [...new Map(codes.map((code) => [print(code.doc), code])).values()];
  const needs = options([
    ["models", nonEmpty(distinct)],
    ["tools", nonEmpty(toolsNamed(analysis).map(string))],
    ["env", nonEmpty(envNeeded(analysis).map((need) => emitValue({ ...need })))],
  ]);
  return (
    needs &&
    fromEnvironment(
      file,
      needs,
      models.flatMap(({ model, apiBase }) => (apiBase ? [model, apiBase] : [model])),
    )
  );
}

function fromEnvironment(file: ModuleFile, code: Code, sources: readonly Expression[]): Code {
  return partsOf(sources).some(({ kind }) => kind === "env") ? lambda([print(file.run.doc)], code) : code;
}

function nonEmpty(items: readonly Code[]): Code | undefined {
  return items.length > 0 ? array(items) : undefined;
}
