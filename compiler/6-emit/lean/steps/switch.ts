import { isVerbatim } from "../../../3-ir/origins.js";
import type { SwitchStep } from "../../../3-ir/step.js";
import { emitExpression, emitValue } from "../expressions.js";
import type { Scope } from "../file.js";
import { caseTestOf, emitBranches } from "../rulings.js";
import { emitSet } from "../saving.js";
import { applied, branchOn, stacked } from "../text.js";

export function emitSwitch(scope: Scope, step: SwitchStep): string[] {
  const subject = emitExpression(scope, step.subject);
  const isText = isVerbatim(scope.file.analysis.pathTyping.of(step.subject));
  const selects = isText ? applied(".asText", ".selects") : ".selects";
  const names = step.cases.map(({ name }) => name);
  const start = emitSet(scope, step, { reads: [step.subject] }, []);
  const tests = step.cases.map(({ name, span }) => {
    const cases = emitValue([name, ...names.filter((other) => other !== name)]);
    return { span, ...caseTestOf(scope, step, name, applied(".binary", selects, subject, cases)) };
  });
  const branches = emitBranches(scope, step, tests);
  const choice = tests.reduceRight(
    (otherwise, { span, term }, index) =>
      `${stacked(branchOn(span, term), branches[index] ?? ".skip")} <|\n${otherwise}`,
    branches.at(-1) ?? ".skip",
  );
  return [start, choice];
}
