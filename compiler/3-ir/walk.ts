import { obtain } from "../../runtime/core/index.js";
import type { Expression, Variable } from "./expression.js";
import type { Binding, Rule } from "./rules.js";
import type { Block, ContractStep, Step, Target } from "./step.js";
import type { Control, ModuleUse } from "./steps/description.js";
import { describe, type StepWith } from "./steps/index.js";
import type { Workflow } from "./workflow.js";

const NONE: readonly never[] = [];

export function blocksOf(step: Step): readonly Block[] {
  return describe(step).blocks?.of(step) ?? NONE;
}

export function withBlocks(step: Step, change: (block: Block) => Block): Step {
  return describe(step).blocks?.map(step, change) ?? step;
}

/** Every step of a block, at any depth, in written order. */
export function stepsIn(block: Block, found: Step[] = []): Step[] {
  for (const step of block) {
    found.push(step);
    for (const inner of blocksOf(step)) stepsIn(inner, found);
  }
  return found;
}

/** What a step evaluates before it acts, apart from the `prev_output` that a module may or may not take. */
export function operandsOf(step: Step): Expression[] {
  return [...describe(step).operands(step), savedBy(step)?.computedName].filter(
    (operand) => operand !== undefined,
  );
}

/** Where the step saves its result. */
export function savedBy(step: Step): Target | undefined {
  return describe(step).target?.(step);
}

/** Where a loop lists its failed items, if it continues after them. */
export function failuresOf(step: Step): Variable | undefined {
  return step.kind === "each" ? step.failures?.variables[0] : undefined;
}

/** The variable that a step sets as it enters one of its blocks. */
export function boundOnEntry(step: Step, block: Block): Variable | undefined {
  return describe(step).blocks?.binds?.(step, block);
}

/** The variables that the step itself may set, `prev_output` among them. */
export function writtenBy(step: Step): Variable[] {
  const bound = blocksOf(step).map((block) => boundOnEntry(step, block));
  return [...(savedBy(step)?.variables ?? []), ...bound, failuresOf(step), step.previous].filter(
    (variable) => variable !== undefined,
  );
}

export function modulesOf(step: Step): readonly ModuleUse[] {
  return describe(step).modules?.of(step) ?? NONE;
}

export function rulesOf(step: Step): readonly Rule[] {
  return ("rules" in step && step.rules) || NONE;
}

/** The arguments that the step gives to tools: its own, and those that it binds. */
export function toolArgumentsOf(step: Step): Pick<Binding, "tool" | "argument">[] {
  const own = step.kind === "tool" ? step.arguments.map((argument) => ({ tool: step.tool, argument })) : [];
  return [...own, ...rulesOf(step).filter((rule) => rule.kind === "bind")];
}

export function withModules(step: Step, change: (module: Workflow) => Workflow): Step {
  return describe(step).modules?.map(step, change) ?? step;
}

export function hasControl<C extends Control>(
  step: Step,
  ...controls: C[]
): step is StepWith<{ control: C }> {
  return (controls as Control[]).includes(describe(step).control);
}

export function canSuspend(step: Step): step is StepWith<{ canSuspend: true }> {
  return describe(step).canSuspend;
}

/** Whether the step is one that the author wrote, and not a contract or a part that lowering added. */
export function isWritten(step: Step): boolean {
  return !step.isImplicit && step.kind !== "contract" && step.kind !== "output";
}

/** Whether the step's blocks run at the same time as each other. */
export function isConcurrent(step: Step): boolean {
  return hasControl(step, "fork") || (step.kind === "each" && step.concurrency !== undefined);
}

/** Whether control never reaches the step after this one. */
export function alwaysLeaves(step: Step): boolean {
  return hasControl(step, "branch")
    ? blocksOf(step).every((block) => block.some(alwaysLeaves))
    : hasControl(step, "break", "continue", "return", "fail");
}

/** The steps of a block up to the first that always leaves it. */
export function reachable(block: Block): Block {
  const last = block.findIndex(alwaysLeaves);
  return last < 0 ? block : block.slice(0, last + 1);
}

/** A file's own `requires` belongs to no step, and so has no id. */
export function isFilePrecondition(step: ContractStep): boolean {
  return step.role === "requires" && step.id === "";
}

export function preconditionsOf({ body }: Workflow): ContractStep[] {
  return body.filter((step) => step.kind === "contract").filter(isFilePrecondition);
}

export function isRestoring(step: Step): boolean {
  return step.kind === "assign" && step.isRestoring === true;
}

export function isLoop(step: Step): step is StepWith<{ control: "loop" }> {
  return hasControl(step, "loop");
}

/** For each variable, the steps of a block that may set it, in written order. */
export function writersByVariable(block: Block): Map<Variable, Step[]> {
  const writers = new Map<Variable, Step[]>();
  for (const step of stepsIn(block))
    for (const variable of writtenBy(step)) obtain(writers, variable, () => []).push(step);
  return writers;
}

/** Every step in the step's blocks, at any depth. */
export function stepsInside(step: Step): Step[] {
  return stepsIn(blocksOf(step).flat());
}

/** The variables that the steps of a block may set, at any depth. */
export function writtenIn(block: Block): Variable[] {
  return stepsIn(block).flatMap(writtenBy);
}

/** The jumps that leave a block, rather than a loop inside it. */
export function jumpsOutOf(block: Block): Step[] {
  return block.flatMap((step) => {
    if (hasControl(step, "return", "break", "continue", "yield")) return [step];
    const inner = blocksOf(step).flatMap(jumpsOutOf);
    return isLoop(step) ? inner.filter((jump) => hasControl(jump, "return")) : inner;
  });
}
