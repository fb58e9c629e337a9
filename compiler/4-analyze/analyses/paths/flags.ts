import type { Value } from "../../../../runtime/core/index.js";
import type { Variable } from "../../../3-ir/expression.js";
import type { Block, Step } from "../../../3-ir/step.js";
import { blocksOf, hasControl, savedBy, stepsIn, writtenBy } from "../../../3-ir/walk.js";
import { constantTest, type State } from "./facts.js";
import { combined } from "./formulas.js";

/** A variable that is constant as a loop starts, and that the loop changes only along with its `companions`. */
interface Flag {
  readonly variable: Variable;
  readonly start: Value;
  readonly companions: readonly Variable[];
}

/** The flags of a loop, such as a `found` that is set wherever `match` is. */
export function flagsOf(loop: Step, entry: State): Flag[] {
  const blocks = stepsIn([loop]).flatMap(blocksOf);
  return [...new Set(blocks.flat().flatMap(writtenBy))].flatMap((variable) => {
    const start = entry.get(variable)?.constant;
    if (start === undefined || writtenBy(loop).includes(variable)) return [];
    const [first = [], ...others] = blocks.flatMap((block) =>
      block.flatMap((step, index) => (writtenBy(step).includes(variable) ? [setWith(block, index)] : [])),
    );
    return { variable, start, companions: first.filter((each) => others.every((set) => set.includes(each))) };
  });
}

/** Records that a variable is unset after the loop only if its flags are as they started. */
export function tieToFlags(state: State, flags: readonly Flag[]): void {
  for (const { variable, start, companions } of flags) {
    const flag = state.get(variable);
    const isUnchanged = flag ? constantTest(flag, start) : [];
    for (const companion of companions) {
      const fact = state.get(companion);
      if (!fact) continue;
      const cases = fact.cases.map((each) =>
        each.gap ? { ...each, when: combined("and", [each.when, ...isUnchanged]) } : each,
      );
      state.set(companion, { ...fact, cases });
    }
  }
}

/** What a block is sure to set if it runs the step at this index. */
function setWith(block: Block, index: number): Variable[] {
  const mayJump = (step: Step): boolean =>
    stepsIn([step]).some((inner) => hasControl(inner, "break", "continue"));
  const jump = block.findIndex((step, at) => at >= index && mayJump(step));
  return block.slice(0, jump < 0 ? undefined : jump).flatMap((step) => {
    const target = savedBy(step);
    return target && !target.computedName ? target.variables : [];
  });
}
