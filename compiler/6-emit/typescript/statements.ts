import { labelOf } from "../../3-ir/label.js";
import type { Block, Step } from "../../3-ir/step.js";
import { emitIf, emitSwitch, emitTry } from "./branches.js";
import { call, method, returning, statement, string, type Doc, type Statement } from "./code.js";
import { emitContract, emitEffect } from "./effects.js";
import { emit, emitAs, fitsAsItIs, typeOf } from "./expressions.js";
import { emitEach, emitWhile } from "./loops.js";
import { emitParallel } from "./parallel.js";
import { probe } from "./probes.js";
import { deliver, leaveWith } from "./results.js";
import type { Scope } from "./scope.js";
import { typeText } from "./types.js";

export function emitBlock(scope: Scope, block: Block): Statement[] {
  const { file, declarations } = scope;
  return declarations.stepsOf(block).flatMap((step) => {
    const forwards = declarations
      .forwardsOf(step)
      .map(({ variable, needsAssertion }) =>
        statement(
          `let ${file.identifiers.of(variable)}${needsAssertion ? "!" : ""}: ${typeText(file, file.analysis.types.of(variable))}`,
        ),
      );
    const mark = markOf(scope, step);
    return [
      ...forwards,
      ...probe(scope, step),
      ...emitStep(scope, step).map((each) => ({ ...each, doc: [mark, each.doc] })),
    ];
  });
}

/** A failure is traced to its step through the source map, which knows the step by this label. */
export function markOf({ file }: Scope, step: Step): Doc {
  return file.mark({ span: step.span, label: labelOf(step) });
}

function emitStep(scope: Scope, step: Step): Statement[] {
  const { file } = scope;
  switch (step.kind) {
    case "model":
    case "tool":
    case "call":
    case "input":
      return deliver(scope, step, emitEffect(scope, step));
    case "assign":
    case "output":
      return deliver(scope, step, emit(file, step.value));
    case "contract": {
      const about = step.isAboutEffect ? method(scope.run, "at", string(step.id)) : undefined;
      return [emitContract(file, step.role, step, about)];
    }
    case "if":
      return emitIf(scope, step);
    case "switch":
      return emitSwitch(scope, step);
    case "try":
      return emitTry(scope, step);
    case "while":
      return emitWhile(scope, step);
    case "each":
      return emitEach(scope, step);
    case "parallel":
      return emitParallel(scope, step);
    case "yield":
      return scope.yield ? [scope.yield(emit(file, step.value), typeOf(file, step.value))] : [];
    case "return": {
      const value = emit(file, step.value);
      const declared = file.workflow.returns?.type;
      return [
        declared && fitsAsItIs(file, step.value, declared)
          ? returning(value)
          : leaveWith(scope, value, typeOf(file, step.value)),
      ];
    }
    case "break":
      return scope.break ? [scope.break(scope.isInsideSwitch === true)] : [];
    case "continue":
      return scope.continue ? [scope.continue] : [];
    case "fail":
      return [statement("throw new ", call(file.runtime("Failure"), emitAs(file, "text", step.message)).doc)];
  }
}
