import { caseOf, isTruthy } from "../../../../runtime/core/index.js";
import { lineOf } from "../../../1-parse/source.js";
import { constantOf } from "../../../3-ir/constant.js";
import type { IfStep, ParallelStep, Step, SwitchStep, TryStep } from "../../../3-ir/step.js";
import type { StepWith } from "../../../3-ir/steps/index.js";
import { ANY, STRING } from "../../../3-ir/types.js";
import type { Typing } from "../../../3-ir/typing.js";
import { stepsIn, writtenBy } from "../../../3-ir/walk.js";
import type { Transfer } from "../../dataflow/forward.js";
import type { Liveness } from "../liveness.js";
import { assume, assumeCase } from "./assumptions.js";
import { branchGap, either, factOf, loopItemsIn, type State } from "./facts.js";
import { covers, narrowed, narrowedToCases, outcomeByType } from "./narrowing.js";
import type { Possible } from "./possible-types.js";

/** States change in place, so `enter` must return a copy. `leave` names the path, for the variables that it leaves unset. */
type BranchEdges = Required<Pick<Transfer<State>, "enter" | "leave">>;

export function branchTransfer(
  step: StepWith<{ control: "branch" }>,
  entry: State,
  typing: Typing,
): BranchEdges {
  switch (step.kind) {
    case "if":
      return ifTransfer(step, entry, typing);
    case "switch":
      return switchTransfer(step, entry, typing);
  }
}

/** A block that only types rule out is still checked, but no path leaves it. */
function ifTransfer(step: IfStep, entry: State, typing: Typing): BranchEdges {
  const { condition } = step;
  const constant = constantOf(condition, loopItemsIn(entry));
  const known = constant === undefined ? outcomeByType(condition, typing) : isTruthy(constant);
  const ruledOut = [known === false, known === true];
  if (known !== undefined) entry.decide(step, { ruledOut });
  return {
    enter: (state, index) =>
      constant !== undefined && ruledOut[index]
        ? undefined
        : assume(narrowed(state, condition, index === 0), condition, index === 0, typing),
    leave: (state, index) =>
      ruledOut[index]
        ? undefined
        : state.via(
            branchGap(step, `when the condition on line ${lineOf(condition.span)} is ${index === 0}`),
          ),
  };
}

/** The last block is the default, which has no name. */
function switchTransfer(step: SwitchStep, entry: State, typing: Typing): BranchEdges {
  const { subject, cases } = step;
  const names = cases.map(({ name }) => name);
  const constant = constantOf(subject, loopItemsIn(entry));
  const mayTake = (name?: string): boolean => constant === undefined || caseOf(constant, ...names) === name;
  const isCovered = covers(names, typing.of(subject));
  entry.decide(step, { ruledOut: [...names.map((name) => !mayTake(name)), isCovered || !mayTake()] });
  return {
    enter(state, index) {
      const name = names[index];
      if (!mayTake(name)) return undefined;
      const start = narrowedToCases(state, subject, name === undefined ? names : [name], name !== undefined);
      return assumeCase(start, subject, names, name, typing);
    },
    leave(state, index) {
      const taken = cases[index];
      if (taken) return state.via(branchGap(taken, `in the case \`${taken.name}\``));
      if (isCovered) return undefined;
      return state.via(branchGap(step, `when no case of the switch on line ${lineOf(step.span)} matches`));
    },
  };
}

export function parallelTransfer(
  { branches }: ParallelStep,
  entry: State,
  liveness: Liveness,
): Transfer<State> {
  const steps = branches.map((branch) => stepsIn(branch));
  const writes = steps.map((own) => new Set(own.flatMap(writtenBy)));
  return {
    // A read of what another branch sets is reported as a conflict, so it need not be reported as unset too.
    enter(state, index) {
      const start = state.copy();
      for (const { variable } of liveness.readsOf(steps[index] ?? []))
        if (!writes[index]?.has(variable) && writes.some((written) => written.has(variable)))
          start.set(variable, factOf(ANY));
      return start;
    },
    combine(ends) {
      for (const [index, end] of ends.entries()) {
        for (const variable of writes[index] ?? []) {
          const fact = end.get(variable);
          if (fact) entry.set(variable, fact);
        }
      }
      return entry;
    },
  };
}

export function tryTransfer(
  step: TryStep,
  entry: State,
  outputs: ReadonlyMap<Step, Possible>,
): Transfer<State> {
  return {
    enter: (state, index) => (index === 0 ? state.copy() : state.set(step.error, factOf(STRING))),
    leave: (state, index) =>
      state.via(
        branchGap(
          step,
          `when the step on line ${lineOf(step.span)} ${index === 0 ? "succeeds" : step.isForTimeout ? "times out" : "fails"}`,
        ),
      ),
    recover(end) {
      // An `ensures` can fail after the step has saved its result.
      const hasContract = step.body.some(({ kind }) => kind === "contract");
      for (const inner of stepsIn(step.body)) {
        for (const variable of writtenBy(inner)) {
          const [before, after] = [entry.get(variable), end?.get(variable)];
          const saved = (hasContract && outputs.get(inner)) || [];
          if (before && after) entry.set(variable, either(before, factOf(after.type, saved)));
        }
      }
      return entry;
    },
  };
}
