import { isVerbatim } from "../../../3-ir/origins.js";
import type { SwitchStep } from "../../../3-ir/step.js";
import { emitExpression, emitValue } from "../expressions.js";
import type { Scope } from "../file.js";
import { emitSet } from "../saving.js";
import { emitBranches } from "../statements.js";
import { applied, branchOn, stacked } from "../text.js";

export function emitSwitch(scope: Scope, step: SwitchStep): string[] {
  const subject = emitExpression(scope, step.subject);
  const isText = isVerbatim(scope.file.analysis.pathTyping.of(step.subject));
  const selects = isText ? applied(".asText", ".selects") : ".selects";
  const names = step.cases.map(({ name }) => name);
  const branches = emitBranches(scope, step);
  const choice = step.cases.reduceRight(
    (otherwise, { name, span }, index) => {
      const cases = emitValue([name, ...names.filter((other) => other !== name)]);
      const test = branchOn(span, applied(".binary", selects, subject, cases));
      return `${stacked(test, branches[index] ?? ".skip")} <|\n${otherwise}`;
    },
    branches.at(-1) ?? ".skip",
  );
  return [emitSet(scope, step, { reads: [step.subject] }, []), choice];
}
