import { obtain } from "../../../runtime/core/index.js";
import type { Variable } from "../../3-ir/expression.js";
import type { Block, CallStep, ModelStep, ParallelStep, Step, ToolStep } from "../../3-ir/step.js";
import {
  blocksOf,
  boundOnEntry,
  canSuspend,
  failuresOf,
  isConcurrent,
  savedBy,
  stepsIn,
  stepsInside,
  writtenBy,
} from "../../3-ir/walk.js";
import type { Workflow } from "../../3-ir/workflow.js";
import type { Liveness } from "../../4-analyze/analyses/liveness.js";

export type Keyword = "const" | "let";

/** A step that is emitted as one awaited call, and so can be a concurrent branch with no statements around it. */
export type SimpleStep = ModelStep | ToolStep | CallStep;

/** A variable that is declared ahead of the step that first needs it. */
export interface Forward {
  readonly variable: Variable;
  /** The checker knows that it is set before it is read, but TypeScript cannot follow why. */
  readonly needsAssertion: boolean;
}

/** Declares each variable as late and in as deep a block as its uses allow, with `const` where possible. */
export class Declarations {
  private readonly forwards = new Map<Step, Forward[]>();
  private readonly keywords = new Map<Step | Block, Map<Variable, Keyword>>();
  private readonly consumers = new Map<Step, Step>();
  private readonly skipped = new Set<Step>();
  private readonly setInClosures: ReadonlySet<Variable>;

  constructor(
    workflow: Workflow,
    private readonly liveness: Liveness,
    /** A step whose labels are followed needs a statement of its own. */
    private readonly isFollowed: (step: Step) => boolean,
  ) {
    const steps = stepsIn(workflow.body);
    this.setInClosures = new Set(steps.filter(isConcurrent).flatMap(stepsInside).flatMap(writtenBy));
    for (const block of [workflow.body, ...steps.flatMap(blocksOf)]) this.findConsumers(block);
    const given = liveness.passedTo(workflow).map(({ variable }) => variable);
    this.plan(workflow.body, new Set(given.filter((each) => liveness.isLiveAtStart(workflow.body, each))));
  }

  /** The steps that become statements of their own. */
  stepsOf(block: Block): Block {
    return this.liveness.stepsThatMatter(block).filter((step) => !this.skipped.has(step));
  }

  forwardsOf(step: Step): readonly Forward[] {
    return this.forwards.get(step) ?? [];
  }

  /** How a step, or the entry to a block, sets a variable. Nothing if it is declared already. */
  keywordFor(place: Step | Block, variable: Variable): Keyword | undefined {
    return this.keywords.get(place)?.get(variable);
  }

  /** The `return` or `yield` that takes the step's result directly, with no variable in between. */
  consumerOf(step: Step): Step | undefined {
    return this.consumers.get(step);
  }

  /** The variables that the step's statement sets. A result that nothing reads is not kept. */
  keptBy(step: Step): Variable[] {
    const isWrittenOut = step.kind === "assign" && !step.target.computedName && !step.isImplicit;
    const saved = (savedBy(step)?.variables ?? []).filter(
      (variable) => isWrittenOut || this.liveness.isLiveAfter(step, variable),
    );
    return step.previous && this.liveness.isLiveAfter(step, step.previous) && !saved.includes(step.previous)
      ? [...saved, step.previous]
      : saved;
  }

  /** The one step of each branch, if the block can be written as `const [a, b] = await run.together(...)`. */
  simpleBranchesOf(step: ParallelStep): SimpleStep[] | undefined {
    const firsts = step.branches.flatMap((branch) => this.stepsOf(branch));
    const isSimple = (inner: Step): inner is SimpleStep =>
      (inner.kind === "model" || inner.kind === "tool" || inner.kind === "call") &&
      !savedBy(inner)?.computedName &&
      this.keptBy(inner).length <= 1;
    const isOneEach = step.branches.every((branch) => this.stepsOf(branch).length === 1);
    const kept = firsts.flatMap((inner) => this.keptBy(inner));
    return isOneEach && firsts.every(isSimple) && (kept.length === 0 || !this.liveness.isOutputUsed(step))
      ? firsts
      : undefined;
  }

  private findConsumers(block: Block): void {
    const steps = this.liveness.stepsThatMatter(block);
    for (const [index, step] of steps.entries()) {
      const next = steps[index + 1];
      if ((next?.kind !== "return" && next?.kind !== "yield") || next.value.kind !== "read") continue;
      if (this.isFollowed(next) || (this.isFollowed(step) && !canSuspend(step))) continue;
      const [kept, ...others] = this.keptBy(step);
      const isOnlyUse =
        kept === next.value.variable &&
        others.length === 0 &&
        (next.kind === "return" || !this.liveness.isLiveAfter(next, kept));
      if (!isOnlyUse || savedBy(step)?.computedName || this.liveness.isCollected(step)) continue;
      this.consumers.set(step, next);
      this.skipped.add(next);
    }
  }

  private plan(block: Block, declared: Set<Variable>, bound?: Variable): void {
    const steps = this.stepsOf(block);
    const lastWrite = new Map(
      steps.flatMap((step, index) => this.writesWithin(step).map((variable) => [variable, index] as const)),
    );
    const isNew = (variable: Variable): boolean => !declared.has(variable);
    const declare = (place: Step | Block, variable: Variable, index: number): void => {
      const keyword = (lastWrite.get(variable) ?? -1) > index ? "let" : "const";
      obtain(this.keywords, place, () => new Map()).set(variable, keyword);
      declared.add(variable);
    };
    if (bound && isNew(bound)) declare(block, bound, -1);
    for (const [index, step] of steps.entries()) {
      const own = this.ownWrites(step);
      const ahead = new Set(this.neededBefore(step).filter(isNew));
      const declaresOwn =
        !savedBy(step)?.computedName &&
        (step.kind !== "parallel" || own.every((variable) => isNew(variable) && !ahead.has(variable)));
      if (!declaresOwn) for (const variable of own.filter(isNew)) ahead.add(variable);
      const forwards = [...ahead].map((variable) => ({
        variable,
        needsAssertion: this.liveness.isLiveBefore(step, variable) || this.setInClosures.has(variable),
      }));
      this.forwards.set(step, forwards);
      for (const variable of ahead) declared.add(variable);

      for (const inner of this.blocksToPlan(step)) {
        // Concurrent branches must not share a variable that each uses for itself.
        const visible = this.usedIn(step, inner).filter(
          (variable) =>
            declared.has(variable) && (!isConcurrent(step) || this.liveness.crosses(inner, variable)),
        );
        this.plan(inner, new Set(visible), boundOnEntry(step, inner));
      }
      for (const variable of own.filter(isNew)) declare(step, variable, index);
    }
  }

  /** What the step reads, and what its blocks use that lives on outside them. */
  private neededBefore(step: Step): Variable[] {
    const shared = this.blocksToPlan(step).flatMap((block) =>
      this.usedIn(step, block).filter((variable) => this.liveness.crosses(block, variable)),
    );
    return [...this.readsOf(step), ...shared];
  }

  private usedIn(owner: Step, block: Block): Variable[] {
    const bound = boundOnEntry(owner, block);
    const inner = this.stepsOf(block).flatMap((step) => [
      ...this.readsOf(step),
      ...this.ownWrites(step),
      ...this.blocksToPlan(step).flatMap((each) => this.usedIn(step, each)),
    ]);
    return bound ? [bound, ...inner] : inner;
  }

  private writesWithin(step: Step): Variable[] {
    const inner = this.blocksToPlan(step).flatMap((block) =>
      [
        boundOnEntry(step, block) ?? [],
        this.stepsOf(block).flatMap((each) => this.writesWithin(each)),
      ].flat(),
    );
    return [...this.ownWrites(step), ...inner];
  }

  private readsOf(step: Step): Variable[] {
    return this.liveness.readsOf([step, ...this.absorbedBy(step)]).map(({ variable }) => variable);
  }

  private ownWrites(step: Step): Variable[] {
    const savers = [...(this.consumers.has(step) ? [] : [step]), ...this.absorbedBy(step)];
    const failures = failuresOf(step);
    const kept = savers.flatMap((each) => this.keptBy(each));
    return failures && this.liveness.isLiveAfter(step, failures) ? [...kept, failures] : kept;
  }

  private absorbedBy(step: Step): readonly Step[] {
    return (step.kind === "parallel" && this.simpleBranchesOf(step)) || [];
  }

  private blocksToPlan(step: Step): readonly Block[] {
    return this.absorbedBy(step).length > 0 ? [] : blocksOf(step);
  }
}
