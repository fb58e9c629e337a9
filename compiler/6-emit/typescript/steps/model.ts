import type { ModelStep, ModuleOffer } from "../../../3-ir/step.js";
import { ANY } from "../../../3-ir/types.js";
import { array, atom, awaited, braces, method, options, string, type Code } from "../code.js";
import { emit, emitOptional } from "../expressions.js";
import type { ModuleFile } from "../file.js";
import { emitPrompt } from "../prompts.js";
import type { Scope } from "../scope.js";
import { schemaOf } from "../types.js";
import { emitContract } from "./contract.js";
import { ambientOptions, commonOptions, previousArgument } from "./options.js";

export function emitModelStep({ file, run }: Scope, step: ModelStep): Code {
  const [id, conversation, instruction] = [
    string(step.id),
    emitOptional(file, "value", step.conversation),
    emitPrompt(file, step.instruction),
  ];
  file.analysis.types.typing.bindAs(step.reply, step.output?.type ?? ANY);
  const checks = step.ensures.map((contract) => emitContract(file, "ensures", contract));
  const settings = options([
    ...commonOptions(file, step),
    ["model", emitOptional(file, "text", step.model)],
    ["system", step.system && emitPrompt(file, step.system)],
    ["tools", step.tools && array(step.tools.map(({ name }) => string(name)))],
    [
      "submodules",
      step.submodules.length > 0 ? array(step.submodules.map((offer) => emitOffer(file, offer))) : undefined,
    ],
    ...ambientOptions(file, step.ambient),
    ["output", step.output && schemaOf(file, step.output.type)],
    [
      "ensures",
      checks.length > 0 ? atom([`(${file.identifiers.of(step.reply)}) => `, braces(checks)]) : undefined,
    ],
  ]);
  return awaited(method(run, conversation ? "step" : "task", id, conversation, instruction, settings));
}

function emitOffer(file: ModuleFile, { module, context, previousOutput }: ModuleOffer): Code {
  const given = [...context, ...previousArgument(file, [module], previousOutput)];
  return method(
    file.module(module),
    "asTool",
    options(given.map(({ name, value }) => [name, emit(file, value)])),
  );
}
