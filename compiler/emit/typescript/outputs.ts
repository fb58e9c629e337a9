import type { Step } from "../../ir/step.js";
import { atom, method, statement, type Code, type Statement } from "./code.js";
import { deliver } from "./results.js";
import type { Scope, Sink } from "./scope.js";

/** A list that gathers the outputs of a block's steps. */
export interface OutputList {
  readonly name: Code;
  readonly declaration: Statement;
  readonly push: Sink;
}

export function outputList({ file }: Scope): OutputList {
  const name = atom(file.identifiers.fresh("outputs"));
  return {
    name,
    declaration: statement("const ", name.doc, `: ${file.runtimeType("Value")}[] = []`),
    push: (value) => statement(method(name, "push", value).doc),
  };
}

/** Emits a block step, and gathers its steps' outputs only if something reads the block's. */
export function withOutputs(
  scope: Scope,
  step: Step,
  emitBody: (collect: Sink | undefined) => Statement,
): Statement[] {
  if (!scope.file.analysis.liveness.isOutputUsed(step)) return [emitBody(undefined)];
  const { name, declaration, push } = outputList(scope);
  return [declaration, emitBody(push), ...deliver(scope, step, scope.file.helper("joinOutputs", name))];
}
