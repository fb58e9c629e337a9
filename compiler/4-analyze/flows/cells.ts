/** The form of the flow equations. The solver, the guard of a run and the Lean emitter all read these. */

import type { Named } from "../../1-parse/source.js";
import type { Expression, Variable } from "../../3-ir/expression.js";
import type { Settings } from "../../3-ir/settings.js";
import type { Step } from "../../3-ir/step.js";
import type { Reason, TextLabel } from "../../3-ir/trust.js";
import type { Workflow } from "../../3-ir/workflow.js";
import type { Liveness } from "../analyses/liveness.js";

/**
 * Holds a label: whether text is untrusted, and whether it is private. Equal cells are one object. A `file` cell is
 * shared by the whole run and only grows. Each call of a workflow has its own copy of the others, which start empty.
 */
export interface Cell {
  readonly kind:
    | "variable"
    /** What the current step's model has read, or what its tool or module was given and has returned. */
    | "context"
    /** The list of a `for_each`. */
    | "items"
    /** What a block has collected: its steps' outputs, or what its iterations yield. */
    | "outputs"
    /** What the failure may quote that an `on_error`, a loop's `failures` or the workflow's caller gets. */
    | "error"
    | "result"
    /** The result or the error of the module that the current step has just called. */
    | "returned"
    /** What the models had read that chose to call this workflow, or one of its callers, as a tool. */
    | "chooser"
    /** The variables that a caller's `approve`, `allow` or `bind` has read. */
    | "rule"
    /** A file of the workspace, or a folder with all that is below it. */
    | "file";
  /** A variable's name, or a file's path. The workspace's own is empty. */
  readonly name: string;
  readonly variable?: Variable;
  /** It is for one field of the value, or of each of its items. The value's own cell covers its fields too. */
  readonly field?: string;
}

export type Term = CellTerm | Source;

export interface CellTerm {
  readonly kind: "cell";
  readonly cell: Cell;
  /** The value can hold no free text, so it is trusted whatever the cell says. It may still be private. */
  readonly isVerdict?: boolean;
  /** The expression that reads it, if one does. */
  readonly read?: Expression;
}

/** The tool or the input that a label starts at. */
export interface Source extends Named {
  readonly kind: "tool" | "input" | "event";
  readonly label: TextLabel;
  readonly reason?: Reason;
  /** It is the label of a file that another tool is given, so a run finds it with that call's files. */
  readonly isOfFile?: boolean;
}

/** The cell's new label is the join of the terms. A cell that keeps what it had is among its own terms. */
export interface Equation {
  readonly cell: Cell;
  readonly terms: readonly Term[];
}

/** The equations of a list apply one after the other. */
export type Equations = readonly Equation[];

/** In the order in which they apply. Control is as the step's description says, and a condition passes on no label. */
export interface StepEquations {
  /** What a failure of the step itself may quote. A `while` applies them again at each test. */
  readonly failure: Equations;
  readonly before: Equations;
  readonly calls: readonly Call[];
  /** The step makes any of its calls, any number of times, in any order. Otherwise it makes one of them once. */
  readonly repeats: boolean;
  /** On entering each of its blocks, by their index. */
  readonly enter: readonly Equations[];
  /** If it succeeds and control goes on to the next step. */
  readonly after: Equations;
}

export type Call = ToolCall | ModuleCall;

export interface ToolCall {
  readonly kind: "tool";
  /** Model steps share their calls, so there the place is the workflow's, here and in the tool's sources. */
  readonly tool: Named;
  /** What its result may hold, beside what it was given. */
  readonly answer: readonly Term[];
  /** They are tested before the call. */
  readonly sinks: readonly Sink[];
  /** Whether it succeeds or fails. */
  readonly after: Equations;
}

export interface ModuleCall {
  readonly kind: "module";
  readonly module: WorkflowEquations;
  /** The cells are the module's, and the terms the caller's. */
  readonly passes: Equations;
  /** Whether it succeeds or fails. The cells are the caller's, and the terms the module's, as it ends. */
  readonly returns: Equations;
  /** Once `returns` have applied. */
  readonly after: Equations;
}

/** There is a flow if `choice` is untrusted, `data` is private or absent, and each guard is untrusted. */
export interface Sink {
  /** A model chooses a call that `acts`, or untrusted text decides where a call `sends` private data. */
  readonly flow: "acts" | "sends";
  /** What the model had read, or the address. */
  readonly choice: readonly Term[];
  readonly data?: readonly Term[];
  /** For each written guard, what its condition rests on beside the call's arguments. */
  readonly guards: readonly (readonly Term[])[];
  /** The addresses that the call's guards leave open, if this sink is for those alone. */
  readonly untested?: readonly string[];
}

/** One workflow under the settings and the rules that a chain of callers gives it. Equal ones are one object. */
export interface WorkflowEquations {
  readonly workflow: Workflow;
  readonly settings: Settings;
  readonly liveness: Liveness;
  /** Before its first step, once the caller's `passes` have applied. */
  readonly start: Equations;
  of(step: Step): StepEquations;
}

export function termOf(cell: Cell): CellTerm {
  return { kind: "cell", cell };
}

/** Adds to what the cell holds. */
export function grow(cell: Cell | undefined, terms: readonly Term[]): Equation[] {
  return cell && terms.length > 0 ? [{ cell, terms: [termOf(cell), ...terms] }] : [];
}
