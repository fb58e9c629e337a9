import { caseOf, DEFAULTS, isList, isTruthy, obtain, type Value } from "../../../../runtime/core/index.js";
import { lineOf } from "../../../1-parse/source.js";
import { constantOf } from "../../../3-ir/constant.js";
import { partsOf, readsIn, type Expression, type Variable } from "../../../3-ir/expression.js";
import type { Liveness } from "../liveness.js";
import type {
  Block,
  EachStep,
  IfStep,
  ParallelStep,
  Step,
  SwitchStep,
  TryStep,
  WhileStep,
} from "../../../3-ir/step.js";
import { ANY, itemType, join, STRING } from "../../../3-ir/types.js";
import type { Typing } from "../../../3-ir/typing.js";
import type { VariableTypes } from "../variable-types.js";
import { stepsIn, writtenBy } from "../../../3-ir/walk.js";
import type { Workflow } from "../../../3-ir/workflow.js";
import { assume, assumeCase, assumeEmpty } from "./assumptions.js";
import { Evaluator, type Reading } from "./evaluate.js";
import {
  branchGap,
  either,
  factOf,
  loopItemsIn,
  merge,
  State,
  withGap,
  type Gap,
  type Path,
} from "./facts.js";
import { flagsOf, tieToFlags } from "./flags.js";
import { ALWAYS } from "./formulas.js";
import { covers, narrowed, narrowedToCases, truthByType } from "./narrowing.js";
import { INTEGER, itemsOf, union, UNKNOWN, type Possible } from "./possible-types.js";
import { Results } from "./results.js";

/** Loops over literal lists are followed round by round until this many steps have been visited that way. */
const MAX_UNROLLED_STEPS = 50_000;
/** The most passes over one loop, and the most repeated passes in a file. */
const MAX_PASSES = 6;
const MAX_EXTRA_PASSES = 500;

interface LoopExits {
  readonly breaks: Path[];
  readonly continues: Path[];
}

/** What the source settles about a step, which rules paths out. */
export interface Decision {
  /** For each block of an `if` or `switch`, whether no run takes it. */
  readonly ruledOut?: readonly boolean[];
  /** What a computed `save_as` spells. */
  readonly name?: string;
  readonly hasFirstRound?: boolean;
  /** The decisions in each round of a loop that is followed round by round. */
  readonly rounds?: readonly Decisions[];
}

export type Decisions = ReadonlyMap<Step, Decision>;

/** Follows every path through one file, and notes what is known of a variable at each read. */
export class Flow {
  private readonly evaluator = new Evaluator();
  /** Types of reads, with all the paths to each taken together. */
  readonly typing: Typing = this.evaluator.typing;
  /** What the file may return. */
  result: Possible = [];
  /** Those inside a loop that is followed round by round are under that loop. */
  decisions = new Map<Step, Decision>();
  private readonly results: Results;
  /** What each loop's rounds may leave in a variable for the next. */
  private readonly carried = new Map<Step, Map<Variable, Possible>>();
  private readonly loopEntries = new Map<WhileStep, Map<Variable, Value | undefined>>();
  private readonly reached = new Set<Step>();
  private readonly loops: LoopExits[] = [];
  private unrolledSteps = 0;
  private extraPasses = 0;

  constructor(
    workflow: Workflow,
    private readonly liveness: Liveness,
    private readonly types: VariableTypes,
    resultOf: (module: Workflow) => Possible,
  ) {
    this.results = new Results(this.evaluator, liveness, types, resultOf);
    const state = new State(
      workflow.parameters.map(({ variable, type, isWhole }) => [
        variable,
        factOf(type, isWhole ? INTEGER : undefined),
      ]),
    );
    if (workflow.previousOutput) state.set(workflow.previousOutput, factOf(ANY));
    this.block(workflow.body, state);
  }

  /** Nothing for a read that no path reaches. */
  factAt(read: Expression): Reading | undefined {
    return this.evaluator.readings.get(read);
  }

  /** Nothing for an expression that no path reaches. */
  possibleAt(expression: Expression): Possible | undefined {
    return this.evaluator.results.get(expression);
  }

  reaches(step: Step): boolean {
    return this.reached.has(step);
  }

  /** The value that a variable of a loop's condition is known to have as the loop starts. */
  valueEntering(loop: WhileStep, variable: Variable): Value | undefined {
    return this.loopEntries.get(loop)?.get(variable);
  }

  /** Takes the state over, and gives the state at the block's end if any path gets there. */
  private block(block: Block, start: State | undefined): State | undefined {
    let state = start;
    for (const step of this.liveness.stepsThatMatter(block)) {
      if (!state) break;
      this.reached.add(step);
      const operands = this.liveness.operandsOf(step);
      const touched = [...writtenBy(step), ...readsIn(operands).map(({ variable }) => variable)];
      if (step.kind !== "while") this.results.evaluate(step, operands, state);
      state = this.step(step, state);
      const name = state && this.results.write(step, state, this.decisions.get(step)?.ruledOut);
      if (name !== undefined) this.decide(step, { name });
      // Each branch copies the state, so it holds only what may still be read.
      for (const variable of touched) if (!this.liveness.isLiveAfter(step, variable)) state?.delete(variable);
    }
    return state;
  }

  private step(step: Step, state: State): State | undefined {
    switch (step.kind) {
      case "if":
        return this.branch(step, state);
      case "switch":
        return this.switch(step, state);
      case "while":
      case "each": {
        const flags = flagsOf(step, state);
        const after = step.kind === "while" ? this.while(step, state) : this.each(step, state);
        if (after) tieToFlags(after, flags);
        return after;
      }
      case "parallel":
        return this.parallel(step, state);
      case "try":
        return this.try(step, state);
      case "break":
      case "continue":
        this.loops.at(-1)?.[`${step.kind}s`].push({
          state,
          gap: branchGap(step, `after the \`${step.kind}\` on line ${lineOf(step.span)}`),
        });
        return undefined;
      case "contract":
        return assume(state, step.condition, true, this.typing);
      case "return":
        this.result = union(this.result, this.possibleAt(step.value) ?? []);
        return undefined;
      case "fail":
        return undefined;
      default:
        return state;
    }
  }

  private decide(step: Step, decision: Decision): void {
    this.decisions.set(step, { ...this.decisions.get(step), ...decision });
  }

  private branch(step: IfStep, state: State): State | undefined {
    const settled = constantOf(step.condition, loopItemsIn(state));
    const sure = settled === undefined ? truthByType(step.condition, this.typing) : isTruthy(settled);
    if (sure !== undefined) this.decide(step, { ruledOut: [!sure, sure] });
    const wasGuessing = this.evaluator.isGuessing;
    this.evaluator.isGuessing ||=
      this.loops.length > 0 && partsOf([step.condition]).some(({ kind }) => kind === "invalid");
    const paths = [true, false].map((truth): Path => {
      const isFollowed = settled === undefined || sure === truth;
      const start = assume(narrowed(state, step.condition, truth), step.condition, truth, this.typing);
      const end = isFollowed ? this.block(truth ? step.whenTrue : step.whenFalse, start) : undefined;
      return {
        state: sure === !truth ? undefined : end,
        gap: branchGap(step, `when the condition on line ${lineOf(step.condition.span)} is ${truth}`),
      };
    });
    this.evaluator.isGuessing = wasGuessing;
    return merge(paths);
  }

  private switch(step: SwitchStep, state: State): State | undefined {
    const names = step.cases.map(({ name }) => name);
    const settled = constantOf(step.subject, loopItemsIn(state));
    const mayTake = (name: string | undefined): boolean =>
      settled === undefined || caseOf(settled, ...names) === name;
    const isCovered = covers(names, this.typing.of(step.subject));
    this.decide(step, {
      ruledOut: [...names.map((name) => !mayTake(name)), isCovered || !mayTake(undefined)],
    });
    const startOf = (name: string | undefined): State => {
      const start = narrowedToCases(
        state,
        step.subject,
        name === undefined ? names : [name],
        name !== undefined,
      );
      return assumeCase(start, step.subject, names, name, this.typing);
    };
    const cases = step.cases.map(({ name, span, body }): Path => ({
      state: mayTake(name) ? this.block(body, startOf(name)) : undefined,
      gap: { kind: "branch", span, when: `in the case \`${name}\`` },
    }));
    const otherwise = mayTake(undefined) ? this.block(step.otherwise, startOf(undefined)) : undefined;
    const gap = branchGap(step, `when no case of the switch on line ${lineOf(step.span)} matches`);
    return merge([...cases, { state: isCovered ? undefined : otherwise, gap }]);
  }

  private while(step: WhileStep, state: State): State | undefined {
    const known = (variable: Variable): Value | undefined => state.get(variable)?.constant;
    const isRevisited = this.loopEntries.has(step);
    const entering = readsIn([step.condition]).map(
      ({ variable }) =>
        [
          variable,
          isRevisited && this.valueEntering(step, variable) !== known(variable) ? undefined : known(variable),
        ] as const,
    );
    this.loopEntries.set(step, new Map(entering));
    if (step.max) this.evaluator.evaluate(step.max, state);

    const hasRoom = Number(step.max ? constantOf(step.max) : DEFAULTS.maxIterations) >= 1;
    const startsWith = (values: (variable: Variable) => Value | undefined): boolean =>
      hasRoom && isTruthy(constantOf(step.condition, values) ?? false);
    const empty = startsWith(loopItemsIn(state))
      ? undefined
      : startsWith(known)
        ? "certain-loop"
        : "empty-loop";
    if (!empty) this.decide(step, { hasFirstRound: true });
    const rounds = this.everyRound(step, state, (head) => {
      this.evaluator.evaluate(step.condition, head);
      return assume(head, step.condition, true, this.typing);
    });
    // A limit that is written can end the loop while its condition holds.
    if (!step.max && rounds.next) assume(rounds.next, step.condition, false, this.typing);
    if (hasRoom) assume(state, step.condition, false, this.typing);
    return this.afterLoop(step, state, empty, rounds);
  }

  private each(step: EachStep, state: State): State | undefined {
    const type = itemType(this.typing.of(step.source));
    const item = itemsOf(this.possibleAt(step.source) ?? UNKNOWN);
    const items = constantOf(step.source);
    const size = isList(items) ? items.length * (1 + stepsIn(step.body).length) : Infinity;
    if (
      !isList(items) ||
      items.length === 0 ||
      step.concurrency ||
      this.unrolledSteps + size > MAX_UNROLLED_STEPS
    ) {
      const held = constantOf(step.source, (variable) => state.get(variable)?.constant);
      const empty =
        isList(items) && items.length > 0
          ? undefined
          : isList(held) && held.length > 0
            ? "certain-loop"
            : "empty-loop";
      const rounds = this.everyRound(step, state, (head) => head.set(step.variable, factOf(type, item)));
      if (!step.concurrency)
        return this.afterLoop(step, assumeEmpty(state, step.source, this.typing), empty, rounds);
      // What concurrent rounds set is theirs alone. `parallel-conflict` reports any other use, and once is enough.
      const gap: Gap = { kind: "certain-loop", span: step.span, when: "after the rounds" };
      for (const [variable, { type: left }] of rounds.next ?? [])
        if (!state.has(variable)) state.set(variable, withGap(factOf(left, UNKNOWN), gap));
      return state;
    }
    this.unrolledSteps += size;
    const breaks: Path[] = [];
    let next: State | undefined = state;
    const [outer, rounds] = [this.decisions, items.map(() => new Map<Step, Decision>())];
    for (const [index, constant] of items.entries()) {
      this.decisions = rounds[index] ?? outer;
      const written = step.source.kind === "list" ? step.source.items[index] : undefined;
      const fact = {
        ...factOf(type, (written && this.possibleAt(written)) ?? item),
        constant,
        isLoopItem: true,
      };
      const round = this.round(step, next?.set(step.variable, fact));
      breaks.push(...round.breaks);
      next = round.next;
    }
    this.decisions = outer;
    this.decide(step, { rounds });
    const last = next?.get(step.variable);
    if (last) next?.set(step.variable, { ...last, constant: undefined, isLoopItem: false });
    return this.afterLoop(step, state, undefined, { next, breaks });
  }

  /**
   * Follows a round from a state that holds at the start of every round. The first round has the fewest variables
   * set, and `type`s are widened at once, so a further pass is needed only while a round adds to what a variable may be.
   */
  private everyRound(
    loop: WhileStep | EachStep,
    entry: State,
    enter: (head: State) => State,
  ): ReturnType<Flow["round"]> {
    const changed = [...new Set(stepsIn(loop.body).flatMap(writtenBy))];
    const carried = obtain(this.carried, loop, () => new Map<Variable, Possible>());
    const { unrolledSteps } = this;
    for (let pass = 1; ; pass += 1) {
      const head = entry.copy();
      for (const variable of changed) {
        const fact = head.get(variable);
        if (!fact) continue;
        const widened = factOf(join(fact.type, this.types.of(variable)), carried.get(variable) ?? []);
        head.set(variable, { ...widened, cases: [...fact.cases, ...widened.cases] });
      }
      this.unrolledSteps = unrolledSteps;
      const round = this.round(loop, enter(head));
      let hasGrown = false;
      for (const variable of loop.kind === "each" && loop.concurrency ? [] : changed) {
        const [before, after] = [entry.get(variable), round.next?.get(variable)];
        if (!before || !after) continue;
        const sure = before.cases.filter(({ when }) => when === ALWAYS);
        const known = union(carried.get(variable) ?? [], ...sure.map(({ possible }) => possible));
        const grown = union(known, ...after.cases.map(({ possible }) => possible));
        carried.set(variable, grown);
        hasGrown ||= grown !== known;
      }
      if (!hasGrown || pass === MAX_PASSES || (this.extraPasses += 1) > MAX_EXTRA_PASSES) return round;
    }
  }

  private round(
    loop: WhileStep | EachStep,
    start: State | undefined,
  ): { next: State | undefined; breaks: Path[] } {
    const exits: LoopExits = { breaks: [], continues: [] };
    this.loops.push(exits);
    const end = this.block(loop.body, start);
    this.loops.pop();
    return {
      next: merge([{ state: end, gap: branchGap(loop, "when a round runs to its end") }, ...exits.continues]),
      breaks: exits.breaks,
    };
  }

  private afterLoop(
    loop: Step,
    before: State,
    empty: Gap["kind"] | undefined,
    { next, breaks }: ReturnType<Flow["round"]>,
  ): State | undefined {
    const line = lineOf(loop.span);
    const ran = merge([
      { state: next, gap: branchGap(loop, `when the loop on line ${line} ends without a \`break\``) },
      ...breaks,
    ]);
    if (!empty) return ran;
    if (empty === "certain-loop") for (const variable of ran?.keys() ?? []) before.filter(variable, () => []);
    const gap: Gap = { kind: empty, span: loop.span, when: `if the loop on line ${line} has no rounds` };
    return merge([
      { state: ran, gap },
      { state: before, gap },
    ]);
  }

  private parallel({ branches }: ParallelStep, state: State): State | undefined {
    // A read of what a sibling sets is reported as a conflict, so it need not be reported as unset too.
    const writes = branches.map((branch) => new Set(stepsIn(branch).flatMap(writtenBy)));
    const isSiblings = (variable: Variable, own: number): boolean =>
      !writes[own]?.has(variable) && writes.some((written) => written.has(variable));
    const ends = branches.map((branch, index) => {
      const borrowed = readsIn(stepsIn(branch).flatMap((step) => this.liveness.operandsOf(step))).filter(
        ({ variable }) => isSiblings(variable, index),
      );
      const start = state.copy();
      for (const { variable } of borrowed) start.set(variable, factOf(ANY));
      return this.block(branch, start);
    });
    for (const [index, end] of ends.entries()) {
      if (!end) return undefined;
      for (const variable of writes[index] ?? []) {
        const fact = end.get(variable);
        if (fact) state.set(variable, fact);
      }
    }
    return state;
  }

  private try(step: TryStep, state: State): State | undefined {
    const line = lineOf(step.span);
    const succeeded = this.block(step.body, state.copy());
    // An `ensures` can fail after the step has saved its result.
    const hasContract = step.body.some(({ kind }) => kind === "contract");
    for (const inner of step.body) {
      for (const variable of writtenBy(inner)) {
        const [before, after] = [state.get(variable), succeeded?.get(variable)];
        const saved = (hasContract && this.results.outputs.get(inner)) || [];
        if (before && after) state.set(variable, either(before, factOf(after.type, saved)));
      }
    }
    const handled = this.block(step.handler, state.set(step.error, factOf(STRING)));
    return merge([
      { state: succeeded, gap: branchGap(step, `when the step on line ${line} succeeds`) },
      { state: handled, gap: branchGap(step, `when the step on line ${line} fails`) },
    ]);
  }
}
