import type { WhileStep } from "../../../3-ir/step.js";
import { lambda, method, object, type Statement } from "../code.js";
import { emitAs, emitOptional } from "../expressions.js";
import { withOutputs } from "../outputs.js";
import type { Scope } from "../scope.js";
import { emitBlock } from "../statements.js";
import { forOf } from "./loop.js";

export function emitWhile(scope: Scope, step: WhileStep): Statement[] {
  const { file } = scope;
  return withOutputs(scope, step, (collect) => {
    const settings = object({
      max: emitOptional(file, "number", step.max),
      while: lambda([], emitAs(file, "truth", step.condition)),
    });
    const iterations = method(scope.run, "iterations", step.id, settings);
    return forOf(scope, undefined, (inner) => [
      inner.run.doc,
      iterations,
      emitBlock({ ...inner, collect }, step.body),
    ]);
  });
}
