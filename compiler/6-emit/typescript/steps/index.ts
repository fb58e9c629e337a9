import type { StepKind, StepOf } from "../../../3-ir/steps/index.js";
import { awaited, call, statement, type Statement } from "../code.js";
import { emit, emitAs } from "../expressions.js";
import { emitPrompt } from "../prompts.js";
import { deliver } from "../results.js";
import type { Scope } from "../scope.js";
import { emitCall } from "./call.js";
import { emitContractStep } from "./contract.js";
import { emitEach } from "./each.js";
import { emitIf } from "./if.js";
import { emitInput } from "./input.js";
import { emitModelStep } from "./model.js";
import { emitParallel } from "./parallel.js";
import { emitReturn } from "./return.js";
import { emitSwitch } from "./switch.js";
import { emitToolStep } from "./tool.js";
import { emitTry } from "./try.js";
import { emitWait } from "./wait.js";
import { emitWhile } from "./while.js";

type StepEmitter<S> = (scope: Scope, step: S) => Statement[];

const EMITTERS: { readonly [Kind in StepKind]: StepEmitter<StepOf<Kind>> } = {
  model: (scope, step) => deliver(scope, step, emitModelStep(scope, step)),
  tool: (scope, step) => deliver(scope, step, emitToolStep(scope, step)),
  call: (scope, step) => deliver(scope, step, emitCall(scope, step)),
  input: emitInput,
  wait: (scope, step) => deliver(scope, step, emitWait(scope, step)),
  now: (scope, step) =>
    deliver(scope, step, awaited(call(scope.file.runtime("currentTime"), scope.run, step.id))),
  assign(scope, step) {
    const emitValue = step.target.variables[0]?.role === "prompt" ? emitPrompt : emit;
    return deliver(scope, step, emitValue(scope.file, step.value));
  },
  output: (scope, step) => deliver(scope, step, emit(scope.file, step.value)),
  contract: emitContractStep,
  if: emitIf,
  switch: emitSwitch,
  while: emitWhile,
  each: emitEach,
  parallel: emitParallel,
  try: emitTry,
  yield: ({ file, yield: sink }, { value }) => (sink ? [sink(emit(file, value), file.typing.of(value))] : []),
  return: emitReturn,
  break: (scope) => (scope.break ? [scope.break(scope.isInsideSwitch === true)] : []),
  continue: (scope) => (scope.continue ? [scope.continue] : []),
  fail: ({ file }, { message }) => [
    statement("throw new ", call(file.runtime("Failure"), emitAs(file, "text", message)).doc),
  ],
};

export function emitStep<Kind extends StepKind>(
  scope: Scope,
  step: StepOf<Kind> & { kind: Kind },
): Statement[] {
  return EMITTERS[step.kind](scope, step);
}
