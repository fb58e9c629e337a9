import { obtain } from "../../../runtime/core/index.js";
import {
  literal,
  readsIn,
  type Expression,
  type ExpressionOf,
  type Variable,
} from "../../3-ir/expression.js";
import type { Block, Step } from "../../3-ir/step.js";
import { ANY } from "../../3-ir/types.js";
import {
  blocksOf,
  boundOnEntry,
  failuresOf,
  hasControl,
  modulesOf,
  operandsOf,
  reachable,
  savedBy,
  stepsIn,
} from "../../3-ir/walk.js";
import type { Parameter, Program, Workflow } from "../../3-ir/workflow.js";
import { BackwardSolver, type BackwardTransfer } from "../dataflow/backward.js";
import { has, NO_VARIABLES, setOf, union, without, type VariableSet } from "./variable-set.js";

export type Input = Omit<Parameter, "origin">;

interface Uses {
  readonly operands: readonly Expression[];
  readonly reads: readonly ExpressionOf<"read">[];
  readonly variables: VariableSet;
}

/**
 * Which variables may still be read, at each point of a program. It says what the emitter can leave out, where a
 * variable is declared, and what concurrent branches share.
 */
export class Liveness {
  private readonly live = new BackwardSolver<VariableSet>({
    bottom: NO_VARIABLES,
    join: union,
    equals: (a, b) => a === b,
    transfer: (step, after) => this.transfer(step, after),
  });
  private readonly collected = new Set<Step>();
  private readonly uses = new Map<Step, Uses>();

  constructor(
    { workflows }: Pick<Program, "workflows">,
    private readonly takesPrevious = new Set<Workflow>(),
  ) {
    // A module that reads `prev_output` makes its callers keep theirs, so the set grows until it is stable.
    for (let known = -1; known < this.takesPrevious.size;) {
      known = this.takesPrevious.size;
      for (const workflow of workflows.toReversed()) {
        const live = this.live.solve(workflow.body);
        if (!workflow.previousOutput || !has(live, workflow.previousOutput)) continue;
        this.takesPrevious.add(workflow);
        this.uses.clear();
      }
    }
  }

  liveBefore(step: Step): VariableSet {
    return this.live.before.get(step) ?? NO_VARIABLES;
  }

  liveAfter(step: Step): VariableSet {
    return this.live.after.get(step) ?? NO_VARIABLES;
  }

  /** The variables whose values may pass into these adjacent steps or out of them. */
  around(steps: Block): VariableSet {
    return union([
      ...steps.slice(0, 1).map((step) => this.liveBefore(step)),
      ...steps.slice(-1).map((step) => this.liveAfter(step)),
    ]);
  }

  /** What a block, which need not be part of the program, may read before it sets it. */
  readFirstBy(block: Block): VariableSet {
    return new Liveness({ workflows: [] }, this.takesPrevious).live.solve(block);
  }

  isLiveBefore(step: Step, variable: Variable): boolean {
    return has(this.liveBefore(step), variable);
  }

  isLiveAfter(step: Step, variable: Variable | undefined): boolean {
    return variable !== undefined && has(this.liveAfter(step), variable);
  }

  /** For a loop's body this is just after its variable is set. */
  isLiveAtStart(block: Block, variable: Variable): boolean {
    return has(this.live.atStart.get(block) ?? NO_VARIABLES, variable);
  }

  /** Whether a value of the variable may pass into the block or out of it. */
  crosses(block: Block, variable: Variable): boolean {
    return has(this.live.atEdges.get(block) ?? NO_VARIABLES, variable);
  }

  /** Whether the step's output becomes part of its block's. */
  isCollected(step: Step): boolean {
    return this.collected.has(step);
  }

  isOutputUsed(step: Step): boolean {
    return this.isCollected(step) || this.isLiveAfter(step, step.previous);
  }

  takesPreviousOutput(module: Workflow): boolean {
    return this.takesPrevious.has(module);
  }

  /** What callers may pass. A name that is only ever overwritten does not become an input by being passed. */
  inputsOf({ parameters, body }: Workflow): Parameter[] {
    return parameters.filter(
      ({ origin, variable }) => origin !== "implicit" || this.isLiveAtStart(body, variable),
    );
  }

  /** Its inputs, and `prev_output` if it takes that. */
  passedTo(workflow: Workflow): Input[] {
    const { previousOutput: variable, span } = workflow;
    const takesPrevious = variable && this.takesPrevious.has(workflow);
    const previous = takesPrevious ? [{ variable, span, type: ANY, default: literal("", span) }] : [];
    return [...this.inputsOf(workflow), ...previous];
  }

  /** The steps of a block that are reachable and not dead. */
  stepsThatMatter(block: Block): Block {
    return reachable(block).filter((step) => !this.isDead(step));
  }

  /** What the step evaluates before it acts. */
  operandsOf(step: Step): readonly Expression[] {
    return this.usesOf(step).operands;
  }

  /** The reads in the operands of these steps. */
  readsOf(steps: readonly Step[]): ExpressionOf<"read">[] {
    return steps.flatMap((step) => this.usesOf(step).reads);
  }

  /** Whether the compiler added the step to compute a value that nothing reads. */
  isDead(step: Step): boolean {
    if (step.kind === "output") return !this.isOutputUsed(step);
    return (
      step.kind === "assign" && step.isImplicit === true && !this.isLiveAfter(step, step.target.variables[0])
    );
  }

  usesOf(step: Step): Uses {
    return obtain(this.uses, step, () => {
      const operands = operandsOf(step);
      for (const { module, previousOutput } of modulesOf(step))
        if (this.takesPrevious.has(module)) operands.push(previousOutput);
      const reads = readsIn(operands);
      return { operands, reads, variables: readBy(reads) };
    });
  }

  private transfer(step: Step, after: VariableSet): BackwardTransfer<VariableSet> {
    if (this.isDead(step)) return {};
    const target = savedBy(step);
    const blocks = blocksOf(step);
    // A computed name may set any of its variables, so it overwrites none for certain.
    const saved = target?.computedName ? undefined : target?.variables[0];
    const end = without(after, step.previous, saved, failuresOf(step));
    const { variables } = this.usesOf(step);
    if (blocks.length === 0) return { exit: () => end, begin: (live) => live | variables };
    if (!target && this.isOutputUsed(step)) this.collectOutputs(blocks);
    const tested = step.kind === "while" ? readBy(readsIn([step.condition])) : NO_VARIABLES;
    return {
      exit: () => end,
      enter: (start, block) => without(start, boundOnEntry(step, block)) | tested,
      begin: (live) => live | variables,
      // Every branch runs, so what one is sure to set need not be live before the step.
      combine: (starts) => {
        const read = blocks.map((block) => readBy(this.readsOf(stepsIn(block))));
        const needed = starts.map((live, index) => live & (read[index] ?? NO_VARIABLES));
        return union(needed) | starts.reduce((common, live) => common & live, end);
      },
    };
  }

  private collectOutputs(blocks: readonly Block[]): void {
    // A step that catches failures has no output of its own, and passes on those of its steps.
    for (const step of blocks.flatMap(reachable))
      if (step.previous ? step.previous.role !== "held" : hasControl(step, "catch")) this.collected.add(step);
  }
}

function readBy(reads: Uses["reads"]): VariableSet {
  return setOf(reads.map(({ variable }) => variable));
}
