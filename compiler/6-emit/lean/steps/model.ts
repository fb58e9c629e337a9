import { MAX_CALLS_PER_REPLY } from "../../../../runtime/core/index.js";
import type { Variable } from "../../../3-ir/expression.js";
import type { ModelStep } from "../../../3-ir/step.js";
import { ANY } from "../../../3-ir/types.js";
import { toolsOf } from "../../../4-analyze/analyses/needs.js";
import { sizesOfType } from "../bounds.js";
import { emitCondition, factsOf, inScope, shownToBeText, uninterpreted } from "../expressions.js";
import { idOf, type Scope } from "../file.js";
import { emitModules, emitPreconditions } from "../modules.js";
import { emitEffect, emitOutput, outputOf } from "../saving.js";
import { applied, list, quoted } from "../text.js";

export function emitModelStep(scope: Scope, step: ModelStep): string[] {
  const callees = scope.file.visit.calleesOf(step);
  const source = {
    action: applied(
      ".model",
      idOf(scope, step),
      emitDialogue(scope, step, emitModules(scope, step, callees)),
    ),
    facts: factsOfReply(scope, step),
  };
  // An untyped reply is saved as the literal that it holds, while `prev_output` keeps its text.
  const asking = emitEffect(scope, step, source, step.output ? outputOf(scope, step) : []);
  const offers = step.submodules.map(({ module, context }) => ({
    module,
    given: context,
    isOpen: true,
    when: uninterpreted(`the model calls ${module.name}`),
  }));
  return [
    ...emitPreconditions(scope, step, offers, callees),
    ...asking,
    ...(step.output ? [] : emitOutput(scope, step, { facts: factsOfRawReply(step) })),
  ];
}

function emitDialogue({ file }: Scope, step: ModelStep, modules: string): string {
  const { workflow, settings } = file.visit;
  const { turns = Number.MAX_SAFE_INTEGER, answers } = file.visit.requestsOf(step);
  const configured = { step, workflow, settings };
  const tools = emitTools(
    turns === 0 ? [] : (toolsOf(configured) ?? file.table.labelling?.onlyOffered(configured)),
  );
  return file.define(
    "dialogue",
    "Dialogue",
    `{ turns := ${turns}, callsPerTurn := ${MAX_CALLS_PER_REPLY}, answers := ${answers}, tools := ${tools}, modules := ${modules} }`,
  );
}

export function emitTools(names: readonly string[] | undefined): string {
  return names ? applied(".only", list(names.map(quoted))) : ".any";
}

function factsOfReply(scope: Scope, step: ModelStep): string[] {
  const type = step.output?.type ?? ANY;
  const binding = (variable: Variable): string =>
    variable === step.reply ? ".answer" : inScope(scope)(variable);
  return [
    ...factsOf(type),
    ...sizesOfType(scope.file, type),
    ...step.ensures.map(({ condition }) => emitCondition(scope, condition, binding)),
  ];
}

/** `ensures` is about the reply as it is saved, with any quotes removed. `prev_output` keeps them. */
function factsOfRawReply({ ensures, reply }: ModelStep): string[] {
  const isNonEmpty = ensures.some(({ condition }) => shownToBeText(condition) === reply);
  return [applied(".test", isNonEmpty ? ".isNonEmptyString" : ".isText", ".answer")];
}
