import { obtain } from "../../runtime/core/index.js";
import type { Expression, Variable } from "./expression.js";
import type { Block, ContractStep, EachStep, EffectStep, Step, Target, WhileStep } from "./step.js";
import type { Workflow } from "./workflow.js";

export function blocksOf(step: Step): readonly Block[] {
  switch (step.kind) {
    case "if":
      return [step.whenTrue, step.whenFalse];
    case "switch":
      return [...step.cases.map(({ body }) => body), step.otherwise];
    case "while":
    case "each":
      return [step.body];
    case "parallel":
      return step.branches;
    case "try":
      return [step.body, step.handler];
    default:
      return [];
  }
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
  return [...ownOperands(step), savedBy(step)?.computedName].filter((operand) => operand !== undefined);
}

function ownOperands(step: Step): (Expression | undefined)[] {
  switch (step.kind) {
    case "model": {
      const given = [...step.ambient, ...step.submodules.flatMap(({ context }) => context)].map(
        ({ value }) => value,
      );
      const contracts = step.ensures.flatMap(({ condition, message }) => [condition, message]);
      return [
        step.instruction,
        step.conversation,
        step.system,
        step.model,
        ...given,
        ...contracts,
        ...effectOperands(step),
      ];
    }
    case "tool":
      return [...step.arguments.map(({ value }) => value), ...effectOperands(step)];
    case "call":
      return [
        step.selector,
        step.spread,
        ...[...step.arguments, ...step.ambient].map(({ value }) => value),
        ...effectOperands(step),
      ];
    case "input":
      return [step.prompt, step.default, ...effectOperands(step)];
    case "assign":
    case "output":
    case "yield":
    case "return":
      return [step.value];
    case "contract":
      return [step.condition, step.message];
    case "if":
      return [step.condition];
    case "switch":
      return [step.subject];
    case "while":
      return [step.condition, step.max];
    case "each":
      return [step.source, step.concurrency];
    case "parallel":
      return [step.concurrency];
    case "fail":
      return [step.message];
    default:
      return [];
  }
}

function effectOperands({ name, retry, timeout }: EffectStep): (Expression | undefined)[] {
  return [name, retry, timeout];
}

/** Where the step saves its result. */
export function savedBy(step: Step): Target | undefined {
  return "target" in step ? step.target : undefined;
}

/** The variable that a step sets as it enters one of its blocks. */
export function boundOnEntry(step: Step, block: Block): Variable | undefined {
  if (step.kind === "each") return step.variable;
  return step.kind === "try" && block === step.handler ? step.error : undefined;
}

/** The variables that the step itself may set, `prev_output` among them. */
export function writtenBy(step: Step): Variable[] {
  const bound = blocksOf(step).map((block) => boundOnEntry(step, block));
  return [...(savedBy(step)?.variables ?? []), ...bound, step.previous].filter(
    (variable) => variable !== undefined,
  );
}

/** The modules that a step calls or offers, each with the `prev_output` that it would start with. */
export function modulesOf(step: Step): readonly { module: Workflow; previousOutput: Expression }[] {
  if (step.kind === "model") return step.submodules;
  return step.kind === "call"
    ? [...step.modules.values()].map((module) => ({ module, previousOutput: step.previousOutput }))
    : [];
}

/** Whether the step's blocks run at the same time as each other. */
export function isConcurrent(step: Step): boolean {
  return step.kind === "parallel" || (step.kind === "each" && step.concurrency !== undefined);
}

/** Whether control never reaches the step after this one. */
export function alwaysLeaves(step: Step): boolean {
  if (step.kind === "if" || step.kind === "switch")
    return blocksOf(step).every((block) => block.some(alwaysLeaves));
  return step.kind === "return" || step.kind === "break" || step.kind === "continue" || step.kind === "fail";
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

export function isLoop(step: Step): step is WhileStep | EachStep {
  return step.kind === "while" || step.kind === "each";
}

/** For each variable, the steps of a block that may set it, in written order. */
export function writersByVariable(block: Block): Map<Variable, Step[]> {
  const writers = new Map<Variable, Step[]>();
  for (const step of stepsIn(block))
    for (const variable of writtenBy(step)) obtain(writers, variable, () => []).push(step);
  return writers;
}
