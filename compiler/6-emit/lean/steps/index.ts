import { constantOf } from "../../../3-ir/constant.js";
import type { AssignStep, FailStep, OutputStep, ReturnStep, YieldStep } from "../../../3-ir/step.js";
import type { StepKind, StepOf } from "../../../3-ir/steps/index.js";
import { STRING } from "../../../3-ir/types.js";
import { operandsOf } from "../../../3-ir/walk.js";
import { sizesOfRestored } from "../bounds.js";
import { emitExpression, factsOf, factsOfLongText } from "../expressions.js";
import { idOf, readsOf, type Scope } from "../file.js";
import { emitEffect, emitSaving, outputOf } from "../saving.js";
import { applied, site } from "../text.js";
import { emitCall } from "./call.js";
import { emitContract } from "./contract.js";
import { emitEach } from "./each.js";
import { emitIf } from "./if.js";
import { emitModelStep } from "./model.js";
import { emitParallel } from "./parallel.js";
import { emitSwitch } from "./switch.js";
import { emitToolStep } from "./tool.js";
import { emitTry } from "./try.js";
import { emitWhile } from "./while.js";

type StepEmitter<S> = (scope: Scope, step: S) => string[];

const EMITTERS: { readonly [Kind in StepKind]: StepEmitter<StepOf<Kind>> } = {
  model: emitModelStep,
  tool: emitToolStep,
  call: emitCall,
  input: (scope, step) =>
    emitEffect(scope, step, {
      action: applied(".person", idOf(scope, step)),
      facts: step.output ? factsOf(step.output.type) : step.default ? [] : factsOf(STRING),
    }),
  wait: (scope, step) =>
    emitEffect(scope, step, {
      action: applied(".person", idOf(scope, step)),
      facts: step.output && factsOf(step.output.type),
    }),
  now: (scope, step) => emitSaving(scope, step, { facts: factsOf(STRING) }, []),
  assign: emitComputation,
  output: emitComputation,
  contract: emitContract,
  if: emitIf,
  switch: emitSwitch,
  while: emitWhile,
  each: emitEach,
  parallel: emitParallel,
  try: emitTry,
  yield: emitComputation,
  return: emitLeave,
  break: () => [".exit .break"],
  continue: () => [".exit .continue"],
  fail: emitLeave,
};

export function emitStep<Kind extends StepKind>(scope: Scope, step: StepOf<Kind> & { kind: Kind }): string[] {
  return EMITTERS[step.kind](scope, step);
}

function emitComputation(scope: Scope, step: AssignStep | OutputStep | YieldStep): string[] {
  const source = {
    action: applied(".compute", emitExpression(scope, step.value)),
    reads: operandsOf(step),
    facts:
      step.kind === "assign" && step.isRestoring
        ? sizesOfRestored(scope.file, step)
        : factsOfLongText(constantOf(step.value)),
  };
  return emitSaving(scope, step, source, outputOf(scope, step));
}

function emitLeave(scope: Scope, step: ReturnStep | FailStep): string[] {
  return [applied(".leave", site(step.span), readsOf(scope, operandsOf(step)), `.${step.kind}`)];
}
