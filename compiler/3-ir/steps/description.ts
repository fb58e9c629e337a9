import type { Expression, Variable } from "../expression.js";
import type { Argument, Block, EffectStep, Target } from "../step.js";
import type { Workflow } from "../workflow.js";

/** What every phase may ask about a kind of step. No field is optional: `null` says that the kind has none. */
export interface StepDescription<S> {
  /** The expressions that it evaluates itself, without those in its blocks or its target. */
  readonly operands: (step: S) => readonly (Expression | undefined)[];
  /** The operands that a model or a person reads. */
  readonly prompts: ((step: S) => readonly (Expression | undefined)[]) | null;
  /** Changes the operands that it passes on as data. Prompts, conditions and limits are not data. */
  readonly mapData: ((step: S, change: (value: Expression) => Expression) => S) | null;
  /** Where it saves its result. */
  readonly target: ((step: S) => Target | undefined) | null;
  readonly blocks: {
    /** In written order. */
    readonly of: (step: S) => readonly Block[];
    readonly map: (step: S, change: (block: Block) => Block) => S;
    /** The variable that it sets on entering the block. */
    readonly binds: ((step: S, block: Block) => Variable | undefined) | null;
  } | null;
  /** The modules that it calls, or offers to a model. */
  readonly modules: {
    readonly of: (step: S) => readonly ModuleUse[];
    readonly map: (step: S, change: (module: Workflow) => Workflow) => S;
  } | null;
  readonly control: Control;
  readonly effect: EffectClass;
  /** Whether it waits for the host, where the run may be paused and later resumed. */
  readonly canSuspend: boolean;
}

export interface ModuleUse {
  readonly module: Workflow;
  /** The caller's `prev_output`, which is passed only to a module that reads it. */
  readonly previousOutput: Expression;
}

/** Where control goes once the operands are evaluated. */
export type Control =
  /** To the next step. */
  | "next"
  /** Through exactly one of its blocks. */
  | "branch"
  /** Through its block any number of times. */
  | "loop"
  /** Through all of its blocks at the same time. */
  | "fork"
  /** Through its first block, and through the second if the first fails. */
  | "catch"
  /** To the end of the iteration, with a value for the loop to collect. It is always last in its block. */
  | "yield"
  | "break"
  | "continue"
  | "return"
  | "fail";

/** The side effects of the step itself, apart from those of its blocks and modules. */
type EffectClass =
  | "none"
  /** Those of the tools that it can call. */
  | "tools"
  /** It is observable outside the run, so it keeps its place among the other steps. */
  | "ordered";

/** Part of the description of a step that only computes or directs control. */
export const PURE = { prompts: null, modules: null, effect: "none", canSuspend: false } as const;

export function effectOperands({ name, retry, timeout }: EffectStep): (Expression | undefined)[] {
  return [name, retry, timeout];
}

export function mapValue<S extends { readonly value: Expression }>(
  holder: S,
  change: (value: Expression) => Expression,
): S {
  return { ...holder, value: change(holder.value) };
}

export function mapArguments<S extends { readonly arguments: readonly Argument[] }>(
  step: S,
  change: (value: Expression) => Expression,
): S {
  return { ...step, arguments: step.arguments.map((each) => mapValue(each, change)) };
}
