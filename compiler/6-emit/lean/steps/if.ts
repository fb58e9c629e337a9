import type { IfStep } from "../../../3-ir/step.js";
import { emitCondition } from "../expressions.js";
import { readsOf, type Scope } from "../file.js";
import { emitJoinedOutput } from "../saving.js";
import { emitBranches } from "../statements.js";
import { applied, site, stacked } from "../text.js";

export function emitIf(scope: Scope, step: IfStep): string[] {
  const test = applied(
    ".branch",
    site(step.span),
    readsOf(scope, [step.condition]),
    emitCondition(scope, step.condition),
  );
  return [stacked(test, ...emitBranches(scope, step)), ...emitJoinedOutput(scope, step)];
}
