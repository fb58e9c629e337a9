import type { Named, Span } from "../1-parse/source.js";
import type { Alternative } from "../diagnostics/diagnostic.js";
import type { Expression, Variable } from "./expression.js";
import type { ToolType } from "./tools.js";
import type { Type } from "./types.js";
import type { Workflow } from "./workflow.js";

export type Block = readonly Step[];

export type Step =
  | ModelStep
  | ToolStep
  | CallStep
  | InputStep
  | AssignStep
  | OutputStep
  | ContractStep
  | IfStep
  | SwitchStep
  | WhileStep
  | EachStep
  | ParallelStep
  | TryStep
  | YieldStep
  | ReturnStep
  | JumpStep
  | FailStep;

export interface StepBase {
  /** Its position within the nearest loop round or file, such as `3.then.1`. */
  readonly id: string;
  /** The step's keyword in the source. */
  readonly span: Span;
  /** The `prev_output` that its output goes to. A step without one has no output. */
  readonly previous?: Variable;
  /** Made by the compiler, and dropped where nothing needs what it gives. */
  readonly isImplicit?: boolean;
}

/** What the steps that reach outside the program have in common. */
export interface EffectStep extends StepBase {
  readonly name?: Expression;
  readonly retry?: Expression;
  /** In seconds. */
  readonly timeout?: Expression;
  readonly target?: Target;
}

/** Where a result is saved. A computed name picks one of the variables that it can spell. */
export interface Target {
  readonly span: Span;
  readonly variables: readonly Variable[];
  readonly computedName?: Expression;
}

export interface ModelStep extends EffectStep {
  readonly kind: "model";
  readonly instruction: Expression;
  /** Present for a `step`, absent for a `task`. */
  readonly conversation?: Expression;
  readonly system?: Expression;
  readonly model?: Expression;
  readonly tools?: readonly Named[];
  readonly submodules: readonly ModuleOffer[];
  readonly output?: Declared;
  /** A reply that breaks one is asked for again. They read the reply as `reply`. */
  readonly ensures: readonly Contract[];
  readonly reply: Variable;
  /** Variables that the runtime itself reads, such as `code_path`. */
  readonly ambient: readonly Argument[];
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
  /** What to say in place of the condition when it is broken. */
  readonly message?: Expression;
}

export interface ModuleOffer {
  readonly module: Workflow;
  readonly context: readonly Argument[];
  /** The caller's `prev_output`, which is passed only to a module that reads it. */
  readonly previousOutput: Expression;
}

export interface ToolStep extends EffectStep {
  readonly kind: "tool";
  readonly tool: Named;
  /** Absent if there is no such tool. */
  readonly type?: ToolType;
  readonly arguments: readonly Argument[];
}

export interface CallStep extends EffectStep {
  readonly kind: "call";
  /** By the path that selects each. There are several only with a `selector`, and none if the module is missing. */
  readonly modules: Map<string, Workflow>;
  readonly selector?: Expression;
  readonly arguments: readonly Argument[];
  /** A map of arguments that is only known at run time. */
  readonly spread?: Expression;
  readonly previousOutput: Expression;
  readonly ambient: readonly Argument[];
}

export interface InputStep extends EffectStep {
  readonly kind: "input";
  readonly prompt: Expression;
  readonly default?: Expression;
}

export interface AssignStep extends StepBase {
  readonly kind: "assign";
  readonly target: Target;
  readonly value: Expression;
  readonly unbraced?: Unbraced;
}

/** A value that is kept as text, but would be an expression with braces around its variables. */
export interface Unbraced {
  readonly span: Span;
  /** The variables that it names with no braces, each with the fields that it reads. */
  readonly paths: readonly (readonly string[])[];
  /** Prose has no calls, indexes or comparisons, but it may have `and`, `not`, a dash, a slash or a dot. */
  readonly mayBeProse: boolean;
  /** The value as an expression. */
  readonly computed: string;
  readonly alternatives: readonly Alternative[];
}

/** Gives a value as the output of a step that was lowered to several. */
export interface OutputStep extends StepBase {
  readonly kind: "output";
  readonly value: Expression;
}

export interface ContractStep extends StepBase, Contract {
  readonly kind: "contract";
  readonly role: "requires" | "ensures";
  /** It is about a tool's result or a person's answer, which a resumed run may get afresh. */
  readonly isAboutEffect?: boolean;
}

export interface IfStep extends StepBase {
  readonly kind: "if";
  readonly condition: Expression;
  readonly whenTrue: Block;
  readonly whenFalse: Block;
}

export interface SwitchStep extends StepBase {
  readonly kind: "switch";
  readonly subject: Expression;
  readonly cases: readonly (Named & { readonly body: Block })[];
  readonly otherwise: Block;
}

export interface WhileStep extends StepBase {
  readonly kind: "while";
  readonly condition: Expression;
  readonly max?: Expression;
  readonly body: Block;
}

export interface EachStep extends StepBase {
  readonly kind: "each";
  readonly variable: Variable;
  /** With the `limit` applied. */
  readonly source: Expression;
  readonly body: Block;
  /** What heads a round's output, if that is not `variable`. */
  readonly label?: { readonly name: string; readonly item: Expression };
  /** Present when rounds run at the same time. */
  readonly concurrency?: Expression;
  /** Receives what the rounds yield. That list is then the loop's output too. */
  readonly target?: Target;
}

/** The last step of a loop with `collect`. */
export interface YieldStep extends StepBase {
  readonly kind: "yield";
  readonly value: Expression;
}

export interface ParallelStep extends StepBase {
  readonly kind: "parallel";
  readonly branches: readonly Block[];
  readonly concurrency?: Expression;
}

/** A step with `on_error`. */
export interface TryStep extends StepBase {
  readonly kind: "try";
  readonly body: Block;
  readonly error: Variable;
  readonly handler: Block;
}

export interface ReturnStep extends StepBase {
  readonly kind: "return";
  readonly value: Expression;
}

export interface JumpStep extends StepBase {
  readonly kind: "break" | "continue";
}

export interface FailStep extends StepBase {
  readonly kind: "fail";
  readonly message: Expression;
}

export function targetOf(variable: Variable, span: Span): Target {
  return { span, variables: [variable] };
}

export function implicitAssign(variable: Variable, value: Expression): Step {
  const { span } = value;
  return { kind: "assign", id: "", span, isImplicit: true, target: targetOf(variable, span), value };
}

export function implicitYield(value: Expression): Step {
  return { kind: "yield", id: "", span: value.span, isImplicit: true, value };
}
