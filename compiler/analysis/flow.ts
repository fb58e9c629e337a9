import { caseOf, DEFAULTS, isList, isTruthy, show, type Value } from "../../runtime/core/index.js";
import { constantOf } from "../ir/constant.js";
import { partsOf, readsIn, type Expression, type Variable } from "../ir/expression.js";
import type { Liveness } from "../ir/liveness.js";
import type {
  Block,
  EachStep,
  IfStep,
  ParallelStep,
  Step,
  SwitchStep,
  TryStep,
  WhileStep,
} from "../ir/step.js";
import { ANY, asToolResult, itemType, join, STRING } from "../ir/types.js";
import { Typing } from "../ir/typing.js";
import type { VariableTypes } from "../ir/variable-types.js";
import { savedBy, stepsIn, writtenBy } from "../ir/walk.js";
import type { Workflow } from "../ir/workflow.js";
import { lineOf } from "../syntax/source.js";
import { either, merge, type Fact, type Gap, type Path, type State } from "./facts.js";
import { covers, narrowed, narrowedToCases, truthByType } from "./narrowing.js";

/** Loops over literal lists are followed round by round until this many steps have been visited that way. */
const MAX_UNROLLED_STEPS = 50_000;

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
  /** Types of reads, with all the paths to each taken together. */
  readonly typing = new Typing((read) => this.factAt(read)?.type ?? ANY);
  /** Those inside a loop that is followed round by round are under that loop. */
  decisions = new Map<Step, Decision>();
  private readonly reads = new Map<Expression, Fact>();
  private readonly loopEntries = new Map<WhileStep, Map<Variable, Value | undefined>>();
  private readonly reached = new Set<Step>();
  private readonly loops: LoopExits[] = [];
  private unrolledSteps = 0;
  /** Under a condition that could not be read, which might have picked the rounds in which a variable is set. */
  private isGuessing = false;

  constructor(
    workflow: Workflow,
    private readonly liveness: Liveness,
    private readonly types: VariableTypes,
  ) {
    const state: State = new Map(workflow.parameters.map(({ variable, type }) => [variable, { type }]));
    if (workflow.previousOutput) state.set(workflow.previousOutput, { type: ANY });
    this.block(workflow.body, state);
  }

  /** Nothing for a read that no path reaches. */
  factAt(read: Expression): Fact | undefined {
    return this.reads.get(read);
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
      if (step.kind !== "while") this.read(operands, state);
      state = this.step(step, state);
      if (state) this.write(step, state);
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
        return this.while(step, state);
      case "each":
        return this.each(step, state);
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
      case "return":
      case "fail":
        return undefined;
      default:
        return state;
    }
  }

  private read(expressions: readonly Expression[], state: State): void {
    for (const read of readsIn(expressions)) {
      const fact = state.get(read.variable) ?? {
        type: ANY,
        gap: this.isGuessing ? undefined : { kind: "start", span: read.span, when: "here" },
      };
      const known = this.reads.get(read);
      this.reads.set(read, known ? either(known, fact) : fact);
    }
  }

  private write(step: Step, state: State): void {
    const toolResult = step.kind === "tool" && step.type ? asToolResult(step.type.returns) : undefined;
    const target = savedBy(step);
    if (target) {
      const constant = step.kind === "assign" ? constantOf(step.value) : undefined;
      const fact = { type: toolResult ?? this.types.saved(step, this.typing), constant };
      const name = target.computedName && constantOf(target.computedName, loopItemsIn(state));
      if (name !== undefined) this.decide(step, { name: show(name) });
      for (const variable of target.variables) {
        const known = state.get(variable);
        if (!target.computedName || (name !== undefined && show(name) === variable.name))
          state.set(variable, fact);
        else if (name === undefined)
          state.set(
            variable,
            known
              ? either(known, fact)
              : { ...fact, gap: branchGap(step, "when the computed name spells another") },
          );
      }
    }
    if (step.previous) state.set(step.previous, { type: toolResult ?? this.types.output(step, this.typing) });
  }

  private decide(step: Step, decision: Decision): void {
    this.decisions.set(step, { ...this.decisions.get(step), ...decision });
  }

  private branch(step: IfStep, state: State): State | undefined {
    const settled = constantOf(step.condition, loopItemsIn(state));
    const sure = settled === undefined ? truthByType(step.condition, this.typing) : isTruthy(settled);
    if (sure !== undefined) this.decide(step, { ruledOut: [!sure, sure] });
    const wasGuessing = this.isGuessing;
    this.isGuessing ||=
      this.loops.length > 0 && partsOf([step.condition]).some(({ kind }) => kind === "invalid");
    const paths = [true, false].map((truth): Path => {
      const isFollowed = settled === undefined || sure === truth;
      const end = isFollowed
        ? this.block(truth ? step.whenTrue : step.whenFalse, narrowed(state, step.condition, truth))
        : undefined;
      return {
        state: sure === !truth ? undefined : end,
        gap: branchGap(step, `when the condition on line ${lineOf(step.condition.span)} is ${truth}`),
      };
    });
    this.isGuessing = wasGuessing;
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
    const cases = step.cases.map(({ name, span, body }): Path => ({
      state: mayTake(name) ? this.block(body, narrowedToCases(state, step.subject, [name], true)) : undefined,
      gap: { kind: "branch", span, when: `in the case \`${name}\`` },
    }));
    const otherwise = mayTake(undefined)
      ? this.block(step.otherwise, narrowedToCases(state, step.subject, names, false))
      : undefined;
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
    this.read(step.max ? [step.max] : [], state);

    const hasRoom = Number(step.max ? constantOf(step.max) : DEFAULTS.maxIterations) >= 1;
    const startsWith = (values: (variable: Variable) => Value | undefined): boolean =>
      hasRoom && isTruthy(constantOf(step.condition, values) ?? false);
    const empty = startsWith(loopItemsIn(state))
      ? undefined
      : startsWith(known)
        ? "certain-loop"
        : "empty-loop";
    if (!empty) this.decide(step, { hasFirstRound: true });
    const head = this.widened(step, state);
    this.read([step.condition], head);
    return this.afterLoop(step, state, empty, this.round(step, head));
  }

  private each(step: EachStep, state: State): State | undefined {
    const type = itemType(this.typing.of(step.source));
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
      const rounds = this.round(step, this.widened(step, state).set(step.variable, { type }));
      if (!step.concurrency) return this.afterLoop(step, state, empty, rounds);
      // What concurrent rounds set is theirs alone. `parallel-conflict` reports any other use, and once is enough.
      const gap: Gap = { kind: "certain-loop", span: step.span, when: "after the rounds" };
      for (const [variable, { type: left }] of rounds.next ?? [])
        if (!state.has(variable)) state.set(variable, { type: left, gap });
      return state;
    }
    this.unrolledSteps += size;
    const breaks: Path[] = [];
    let next: State | undefined = state;
    const [outer, rounds] = [this.decisions, items.map(() => new Map<Step, Decision>())];
    for (const [index, constant] of items.entries()) {
      this.decisions = rounds[index] ?? outer;
      const round = this.round(step, next?.set(step.variable, { type, constant, isLoopItem: true }));
      breaks.push(...round.breaks);
      next = round.next;
    }
    this.decisions = outer;
    this.decide(step, { rounds });
    next?.set(step.variable, { type });
    return this.afterLoop(step, state, undefined, { next, breaks });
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
    const gap: Gap = { kind: empty, span: loop.span, when: `if the loop on line ${line} has no rounds` };
    return merge([
      { state: ran, gap },
      { state: before, gap },
    ]);
  }

  /**
   * A state that holds at the start of every round. The first round has the fewest variables set, so one pass over
   * the body is enough once the types of what it changes are widened.
   */
  private widened(loop: WhileStep | EachStep, state: State): State {
    const head = new Map(state);
    for (const variable of stepsIn(loop.body).flatMap(writtenBy)) {
      const fact = head.get(variable);
      if (fact) head.set(variable, { type: join(fact.type, this.types.of(variable)), gap: fact.gap });
    }
    return head;
  }

  private parallel({ branches }: ParallelStep, state: State): State | undefined {
    // A read of what a sibling sets is reported as a conflict, so it need not be reported as unset too.
    const start = new Map(state);
    const writes = branches.map((branch) => new Set(stepsIn(branch).flatMap(writtenBy)));
    const isSiblings = (variable: Variable, own: number): boolean =>
      !writes[own]?.has(variable) && writes.some((written) => written.has(variable));
    const ends = branches.map((branch, index) => {
      const borrowed = readsIn(stepsIn(branch).flatMap((step) => this.liveness.operandsOf(step))).filter(
        ({ variable }) => isSiblings(variable, index),
      );
      return this.block(
        branch,
        new Map([...start, ...borrowed.map(({ variable }): [Variable, Fact] => [variable, { type: ANY }])]),
      );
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
    const succeeded = this.block(step.body, new Map(state));
    // An `ensures` can fail after the step has saved its result.
    for (const variable of step.body.flatMap(writtenBy)) {
      const [before, after] = [state.get(variable), succeeded?.get(variable)];
      if (before && after) state.set(variable, either(before, after));
    }
    const handled = this.block(step.handler, state.set(step.error, { type: STRING }));
    return merge([
      { state: succeeded, gap: branchGap(step, `when the step on line ${line} succeeds`) },
      { state: handled, gap: branchGap(step, `when the step on line ${line} fails`) },
    ]);
  }
}

function loopItemsIn(state: State): (variable: Variable) => Value | undefined {
  return (variable) => (state.get(variable)?.isLoopItem ? state.get(variable)?.constant : undefined);
}

function branchGap({ span }: Step, when: string): Gap {
  return { kind: "branch", span, when };
}
