import type { TryStep } from "../../../3-ir/step.js";
import { STRING } from "../../../3-ir/types.js";
import { factsOf } from "../expressions.js";
import type { Scope } from "../file.js";
import { emitSet } from "../saving.js";
import { emitBlock, emitSteps } from "../statements.js";
import { stacked } from "../text.js";

export function emitTry(scope: Scope, step: TryStep): string[] {
  const body = emitBlock(scope, step.body);
  const caught = emitSet(scope, step, { facts: factsOf(STRING) }, [step.error]);
  return [stacked(".attempt", body, scope.file.block([caught, ...emitSteps(scope, step.handler)]))];
}
