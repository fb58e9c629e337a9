import { READ_ONLY_TOOLS } from "../../runtime/tools/signatures.js";
import type { ConfiguredStep } from "../3-ir/settings.js";
import type { Block, Step } from "../3-ir/step.js";
import { describe } from "../3-ir/steps/index.js";
import { blocksOf, canSuspend, hasControl, isLoop, modulesOf, stepsIn } from "../3-ir/walk.js";
import type { Workflow } from "../3-ir/workflow.js";
import { reached } from "../support/graphs.js";

/** Which steps may run out of their written order. */
export class Freedom {
  private readonly modules = new Map<Workflow, boolean>();

  private constructor(
    /** The model steps whose tools may change something. */
    private readonly changing: ReadonlySet<string>,
    /** The files whose failure a caller survives. */
    private readonly guarded: ReadonlySet<string>,
  ) {}

  /**
   * A module is emitted once, so a step of it counts as harmless only if it is under every config of every program
   * that is built with it.
   */
  static under(configuredSteps: readonly ConfiguredStep[]): Freedom {
    const changing = configuredSteps.filter(mayChangeThings).map(({ step }) => keyOf(step));
    const guards = configuredSteps.flatMap(({ step }) =>
      step.kind === "try" ? step.body : canSuspend(step) && step.retry ? [step] : [],
    );
    const usedBy = (steps: Block): Workflow[] => steps.flatMap(modulesOf).map(({ module }) => module);
    const guarded = reached(usedBy(guards), ({ body }) => usedBy(stepsIn(body)));
    return new Freedom(new Set(changing), new Set([...guarded].map(({ file }) => file.path)));
  }

  /** A run that survives a module's failure must not have sent what comes after the step that failed. */
  mustStayInOrder({ file }: Workflow): boolean {
    return this.guarded.has(file.path);
  }

  /** Whether the step touches nothing shared, and does not decide whether the steps after it run. */
  isFree(step: Step): boolean {
    return this.isHarmless([step]) && jumpsOutOf([step]).length === 0;
  }

  isHarmless(block: Block): boolean {
    return stepsIn(block).every(
      (step) =>
        this.isHarmlessItself(step) && modulesOf(step).every(({ module }) => this.isHarmlessModule(module)),
    );
  }

  private isHarmlessItself(step: Step): boolean {
    // Waiting for a turn at the model would count against a time limit.
    if (canSuspend(step) && step.timeout) return false;
    switch (describe(step).effect) {
      case "none":
        return true;
      case "tools":
        return step.kind === "tool" ? READ_ONLY_TOOLS.has(step.tool.name) : !this.changing.has(keyOf(step));
      case "ordered":
        return false;
    }
  }

  private isHarmlessModule(module: Workflow): boolean {
    const known = this.modules.get(module);
    if (known !== undefined) return known;
    // Recursion stays in order, since it would multiply the calls in flight at every level.
    this.modules.set(module, false);
    const isHarmless = this.isHarmless(module.body);
    this.modules.set(module, isHarmless);
    return isHarmless;
  }
}

function keyOf({ span }: Step): string {
  return `${span.file.path}:${span.start}`;
}

function mayChangeThings({ step, settings }: ConfiguredStep): boolean {
  if (step.kind !== "model") return false;
  const tools = settings.toolsOf(step);
  return !tools || settings.alwaysRunsShellFences || tools.some((name) => !READ_ONLY_TOOLS.has(name));
}

/** The jumps that leave a block, rather than a loop inside it. */
export function jumpsOutOf(block: Block): Step[] {
  return block.flatMap((step) => {
    if (hasControl(step, "return", "break", "continue", "yield")) return [step];
    const inner = blocksOf(step).flatMap(jumpsOutOf);
    return isLoop(step) ? inner.filter((jump) => hasControl(jump, "return")) : inner;
  });
}

/** Whether running the block means waiting for something. */
export function waits(block: Block): boolean {
  return stepsIn(block).some(canSuspend);
}
