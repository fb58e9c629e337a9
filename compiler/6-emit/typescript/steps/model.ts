import { readsIn, type Expression } from "../../../3-ir/expression.js";
import type { ModelStep, ModuleOffer } from "../../../3-ir/step.js";
import { holdsFiles } from "../../../3-ir/types.js";
import { needsTrimming } from "../../../4-analyze/flows/verdicts.js";
import { atom, awaited, braces, method, nonEmpty, options, type Code } from "../code.js";
import { emit, emitOptional } from "../expressions.js";
import type { ModuleFile } from "../file.js";
import { emitPrompt } from "../prompts.js";
import type { Scope } from "../scope.js";
import { schemaOf } from "../types.js";
import { emitContract } from "./contract.js";
import { emitTurns } from "./earlier-turns.js";
import { ambientOptions, commonOptions, emitArguments, previousArgument } from "./options.js";

export function emitModelStep(scope: Scope, step: ModelStep): Code {
  const { file, run } = scope;
  const conversation = emitOptional(file, "value", step.conversation);
  const { instruction, earlier } = emitTurns(file, step);
  const checks = step.ensures.map((contract) => emitContract(file, "ensures", contract));
  const settings = options({
    ...commonOptions(scope, step),
    model: emitOptional(file, "text", step.model),
    config: options([...step.config].map(([key, value]) => [key, emit(file, value)])),
    system: step.system && emitPrompt(file, step.system),
    earlier,
    attach: nonEmpty(step.attach.map((value) => emit(file, value))),
    mentions: nonEmpty(filesMentioned(file, step).map((value) => emit(file, value))),
    tools: step.tools?.map(({ name }) => name),
    submodules: nonEmpty(step.submodules.map((offer) => emitOffer(file, offer))),
    quote: step.quotedResults?.length ? file.helper("quoteResults", step.quotedResults) : undefined,
    ...ambientOptions(file, step.ambient),
    output: step.output && schemaOf(file, step.output.type),
    trim: step.output && needsTrimming(step.output.type) ? file.runtime("declaredOnly") : undefined,
    ensures:
      checks.length > 0 ? atom([`(${file.identifiers.of(step.reply)}) => `, braces(checks)]) : undefined,
  });
  return awaited(method(run, conversation ? "step" : "task", step.id, conversation, instruction, settings));
}

/** The instruction's variables that hold files and are not attached whole, which the model may give to its tools. */
function filesMentioned({ analysis }: ModuleFile, step: ModelStep): Expression[] {
  const attached = new Set(step.attach.flatMap((value) => (value.kind === "read" ? value.variable : [])));
  const reads = readsIn([step.instruction]).filter(
    ({ variable }) => !attached.has(variable) && holdsFiles(analysis.types.of(variable)),
  );
  const hasTools = (): boolean =>
    analysis.configuredSteps.some(
      (each) => each.step.span === step.span && each.settings.toolsOf(step)?.length !== 0,
    );
  return reads.length > 0 && hasTools()
    ? [...new Map(reads.map((read) => [read.variable, read])).values()]
    : [];
}

function emitOffer(file: ModuleFile, { module, context, previousOutput }: ModuleOffer): Code {
  const given = [...context, ...previousArgument(file, [module], previousOutput)];
  return method(file.module(module), "asTool", options(emitArguments(file, given)));
}
