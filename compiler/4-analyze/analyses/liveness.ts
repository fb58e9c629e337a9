import { readsIn, type Expression, type Variable } from "../../3-ir/expression.js";
import type { Block, EachStep, Step, WhileStep } from "../../3-ir/step.js";
import { has, NO_VARIABLES, setOf, without, type VariableSet } from "./variable-set.js";
import {
  blocksOf,
  boundOnEntry,
  modulesOf,
  operandsOf,
  reachable,
  savedBy,
  stepsIn,
} from "../../3-ir/walk.js";
import type { Parameter, Program, Workflow } from "../../3-ir/workflow.js";

/** What is live where control can go from inside a block. */
interface Exits {
  readonly onBreak: VariableSet;
  readonly onContinue: VariableSet;
  readonly onError: VariableSet;
}

const NO_EXITS: Exits = { onBreak: NO_VARIABLES, onContinue: NO_VARIABLES, onError: NO_VARIABLES };

/**
 * Which variables may still be read, at each point of a program. It says what the emitter can leave out, where a
 * variable is declared, and what concurrent branches share.
 */
export class Liveness {
  private readonly before = new Map<Step, VariableSet>();
  private readonly after = new Map<Step, VariableSet>();
  private readonly atStart = new Map<Block, VariableSet>();
  private readonly atEdges = new Map<Block, VariableSet>();
  private readonly atLoopHead = new Map<Step, VariableSet>();
  private readonly collected = new Set<Step>();

  constructor(
    { workflows }: Pick<Program, "workflows">,
    private readonly takesPrevious = new Set<Workflow>(),
  ) {
    // A module that reads `prev_output` makes its callers keep theirs, so the set grows until it is stable.
    for (let known = -1; known < this.takesPrevious.size;) {
      known = this.takesPrevious.size;
      for (const workflow of workflows.toReversed()) {
        const live = this.block(workflow.body, NO_VARIABLES, NO_EXITS, false);
        if (workflow.previousOutput && has(live, workflow.previousOutput)) this.takesPrevious.add(workflow);
      }
    }
  }

  liveAfter(step: Step): VariableSet {
    return this.after.get(step) ?? NO_VARIABLES;
  }

  /** The variables whose values may pass into these neighbouring steps or out of them. */
  around(steps: Block): VariableSet {
    return union([
      ...steps.slice(0, 1).map((step) => this.before.get(step) ?? NO_VARIABLES),
      ...steps.slice(-1).map((step) => this.liveAfter(step)),
    ]);
  }

  /** What a block, which need not be part of the program, may read before it sets it. */
  readFirstBy(block: Block): VariableSet {
    return new Liveness({ workflows: [] }, this.takesPrevious).block(block, NO_VARIABLES, NO_EXITS, false);
  }

  isLiveBefore(step: Step, variable: Variable): boolean {
    return has(this.before.get(step) ?? NO_VARIABLES, variable);
  }

  isLiveAfter(step: Step, variable: Variable | undefined): boolean {
    return variable !== undefined && has(this.after.get(step) ?? NO_VARIABLES, variable);
  }

  /** For a loop's body this is just after its variable is set. */
  isLiveAtStart(block: Block, variable: Variable): boolean {
    return has(this.atStart.get(block) ?? NO_VARIABLES, variable);
  }

  /** Whether a value of the variable may pass into the block or out of it. */
  crosses(block: Block, variable: Variable): boolean {
    return has(this.atEdges.get(block) ?? NO_VARIABLES, variable);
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

  /** The steps of a block that can run and have a purpose. */
  stepsThatMatter(block: Block): Block {
    return reachable(block).filter((step) => !this.isPointless(step));
  }

  /** What the step evaluates before it acts. */
  operandsOf(step: Step): Expression[] {
    const passed = modulesOf(step).filter(({ module }) => this.takesPrevious.has(module));
    return [...operandsOf(step), ...passed.map(({ previousOutput }) => previousOutput)];
  }

  private isPointless(step: Step): boolean {
    if (step.kind === "output") return !this.isOutputUsed(step);
    return (
      step.kind === "assign" && step.isImplicit === true && !this.isLiveAfter(step, step.target.variables[0])
    );
  }

  private block(
    block: Block,
    liveOut: VariableSet,
    exits: Exits,
    isCollected: boolean,
    bound?: Variable,
  ): VariableSet {
    let live = liveOut;
    for (const step of reachable(block).toReversed()) {
      live |= exits.onError;
      this.after.set(step, live);
      // A `try` has no output of its own, and hands on those of its steps.
      if (isCollected && (step.previous ? step.previous.role !== "held" : step.kind === "try"))
        this.collected.add(step);
      if (!this.isPointless(step)) live = this.step(step, live, exits);
      this.before.set(step, live);
    }
    this.atStart.set(block, live);
    const liveIn = without(live, bound) | exits.onError;
    this.atEdges.set(block, liveIn | liveOut | exits.onBreak | exits.onContinue);
    return liveIn;
  }

  private step(step: Step, liveOut: VariableSet, exits: Exits): VariableSet {
    const target = savedBy(step);
    // A computed name may set any of its variables, so it overwrites none for certain.
    const afterBlocks = without(
      liveOut,
      step.previous,
      target?.computedName ? undefined : target?.variables[0],
    );
    return this.through(step, afterBlocks, exits) | readBy(this.operandsOf(step));
  }

  private through(step: Step, liveOut: VariableSet, exits: Exits): VariableSet {
    const isUsed = this.isOutputUsed(step);
    switch (step.kind) {
      case "return":
      case "fail":
        return NO_VARIABLES;
      case "break":
        return exits.onBreak;
      case "continue":
        return exits.onContinue;
      case "if":
      case "switch":
        return union(blocksOf(step).map((block) => this.block(block, liveOut, exits, isUsed)));
      case "while":
      case "each":
        return this.loop(step, liveOut, exits);
      case "parallel": {
        // Every branch runs, so what one is sure to set need not be live before the step.
        const starts = step.branches.map((branch) => this.block(branch, liveOut, NO_EXITS, isUsed));
        const mayBeRead = step.branches.map((branch) =>
          readBy(stepsIn(branch).flatMap((inner) => this.operandsOf(inner))),
        );
        const needed = starts.map((live, index) => live & (mayBeRead[index] ?? NO_VARIABLES));
        return union(needed) | starts.reduce((common, live) => common & live, liveOut);
      }
      case "try": {
        const onError = this.block(step.handler, liveOut, exits, isUsed, boundOnEntry(step, step.handler));
        return this.block(step.body, liveOut, { ...exits, onError: onError | exits.onError }, isUsed);
      }
      default:
        return liveOut;
    }
  }

  private loop(step: WhileStep | EachStep, liveOut: VariableSet, exits: Exits): VariableSet {
    const isCollected = this.isOutputUsed(step) && savedBy(step) === undefined;
    if (step.kind === "each" && step.concurrency) {
      // No value passes from one concurrent round to another, or out of the loop.
      return liveOut | this.block(step.body, NO_VARIABLES, NO_EXITS, isCollected, step.variable);
    }
    const atHead = liveOut | (step.kind === "while" ? readBy([step.condition]) : NO_VARIABLES);
    let head = atHead | (this.atLoopHead.get(step) ?? NO_VARIABLES);
    for (;;) {
      const inner = { ...exits, onBreak: liveOut, onContinue: head };
      const liveIn = this.block(step.body, head, inner, isCollected, boundOnEntry(step, step.body));
      if ((head | liveIn) === head) break;
      head |= liveIn;
    }
    this.atLoopHead.set(step, head);
    return head;
  }
}

function readBy(expressions: readonly Expression[]): VariableSet {
  return setOf(readsIn(expressions).map(({ variable }) => variable));
}

function union(sets: readonly VariableSet[]): VariableSet {
  return sets.reduce((all, set) => all | set, NO_VARIABLES);
}
