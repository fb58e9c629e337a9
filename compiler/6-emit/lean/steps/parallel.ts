import type { ParallelStep } from "../../../3-ir/step.js";
import { operandsOf } from "../../../3-ir/walk.js";
import { privateVariables } from "../../../4-analyze/analyses/writes.js";
import { withCopies, type Scope } from "../file.js";
import { emitSet } from "../saving.js";
import { emitBlock } from "../statements.js";
import { applied, site, stacked } from "../text.js";

export function emitParallel(scope: Scope, step: ParallelStep): string[] {
  const reads = operandsOf(step);
  const start = reads.length > 0 ? [emitSet(scope, step, { reads }, [])] : [];
  const { liveness } = scope.file.analysis;
  // Each branch gets its own copy of a private variable, unless a value of it passes into one.
  const own = privateVariables(liveness, step).filter(
    (variable) => !step.branches.some((branch) => liveness.isLiveAtStart(branch, variable)),
  );
  const branches = step.branches.map((branch) => emitBlock(withCopies(scope, own), branch));
  const together = (some: readonly string[]): string => {
    const half = Math.ceil(some.length / 2);
    if (some.length <= 1) return some[0] ?? ".skip";
    const halves = [some.slice(0, half), some.slice(half)];
    return stacked(applied(".both", site(step.span)), ...halves.map(together));
  };
  return [...start, together(branches)];
}
