import type { Step } from "../../3-ir/step.js";
import { joinAll } from "../../3-ir/types.js";
import { stepsIn } from "../../3-ir/walk.js";
import { atom, method, statement, type Code, type Statement } from "./code.js";
import { itemPrinter } from "./expressions.js";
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

export function joinedOutputs({ file }: Scope, step: Step, outputs: Code): Code {
  const { types, liveness } = file.analysis;
  // The outputs of a `for_each` are text already.
  const inner = step.kind === "each" ? [] : stepsIn([step]).filter((each) => liveness.isCollected(each));
  const item = joinAll(inner.map((each) => types.output(each)));
  return file.helper("joinOutputs", outputs, itemPrinter(file, step, item));
}

/** Emits a block step, and gathers its steps' outputs only if something reads the block's. */
export function withOutputs(
  scope: Scope,
  step: Step,
  emitBody: (collect: Sink | undefined) => Statement,
): Statement[] {
  if (!scope.file.analysis.liveness.isOutputUsed(step)) return [emitBody(undefined)];
  const { name, declaration, push } = outputList(scope);
  return [declaration, emitBody(push), ...deliver(scope, step, joinedOutputs(scope, step, name))];
}
