import type { Named, Span } from "../1-parse/source.js";
import type { Expression, Variable } from "./expression.js";
import type { AssignStep, Step } from "./steps/index.js";
import type { Type } from "./types.js";

export type Block = readonly Step[];

export type * from "./steps/index.js";

export interface StepBase {
  /** Its position within the nearest loop iteration or file, such as `3.then.1`. */
  readonly id: string;
  /** The step's keyword in the source. */
  readonly span: Span;
  /** The `prev_output` that its output goes to. A step without one has no output. */
  readonly previous?: Variable;
  /** Made by the compiler, and dropped where nothing uses its result. */
  readonly isImplicit?: boolean;
}

/** The options of every step that can suspend. */
export interface EffectStep extends StepBase {
  readonly name?: Expression;
  readonly retry?: Expression;
  /** In seconds. */
  readonly timeout?: Expression;
  readonly target?: Target;
}

/** Where a result is saved. A computed name picks one of the variables that match it. */
export interface Target {
  readonly span: Span;
  readonly variables: readonly Variable[];
  readonly computedName?: Expression;
}

export interface Declared {
  readonly type: Type;
  readonly span: Span;
}

export interface Argument extends Named {
  readonly value: Expression;
}

export interface Contract {
  readonly condition: Expression;
  /** As the author wrote it. */
  readonly text: string;
  /** The message to show in place of the condition when it fails. */
  readonly message?: Expression;
}

export function targetOf(variable: Variable, span: Span): Target {
  return { span, variables: [variable] };
}

export function implicitAssign(variable: Variable, value: Expression): AssignStep {
  const { span } = value;
  return { kind: "assign", id: "", span, isImplicit: true, target: targetOf(variable, span), value };
}

export function implicitYield(value: Expression): Step {
  return { kind: "yield", id: "", span: value.span, isImplicit: true, value };
}
