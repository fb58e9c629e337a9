import type { Block, Step } from "../../3-ir/step.js";
import { joinAll } from "../../3-ir/types.js";
import { alwaysLeaves, stepsIn } from "../../3-ir/walk.js";
import { atom, method, returning, statement, type Code, type Statement } from "./code.js";
import { itemPrinter } from "./expressions.js";
import { deliver } from "./results.js";
import type { Scope, Sink } from "./scope.js";

/** A list that gathers the outputs of a block's steps. */
function outputList({ file }: Scope): { name: Code; declaration: Statement; push: Sink } {
  const name = atom(file.identifiers.fresh("outputs"));
  return {
    name,
    declaration: statement("const ", name.doc, `: ${file.runtimeType("Value")}[] = []`),
    push: (value) => statement(method(name, "push", value).doc),
  };
}

/** The body of a function that runs a block concurrently. It returns the block's outputs if they are used. */
export function concurrentBody(
  scope: Scope,
  block: Block,
  isOutputUsed: boolean,
  emitBody: (collect?: Sink, leave?: Statement) => Statement[],
): Statement[] {
  if (!isOutputUsed) return emitBody();
  const { name, declaration, push } = outputList(scope);
  const leave = returning(name);
  return [declaration, ...emitBody(push, leave), ...(block.some(alwaysLeaves) ? [] : [leave])];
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
