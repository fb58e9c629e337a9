/** The flow equations that can reach an unguarded call, as the compiler emits them. */

import type { DeclaredLabels } from "../tool-labels.js";
import type { Label } from "./label.js";

export interface FlowPlan {
  readonly tools?: DeclaredLabels;
  /** The words of the program's own text that may be addresses. */
  readonly written?: readonly string[];
  /** The entry file's is the first. A module has one for each set of rules that it is called under. */
  readonly workflows: readonly WorkflowPlan[];
}

export interface WorkflowPlan {
  readonly file: string;
  readonly start?: readonly PlannedEquation[];
  readonly steps: Readonly<Record<string, StepPlan>>;
}

export interface StepPlan {
  /** Before its operands are evaluated. */
  readonly begin?: readonly PlannedEquation[];
  /** Before each try of a step that makes calls. */
  readonly before?: readonly PlannedEquation[];
  readonly calls?: readonly CallPlan[];
  readonly modules?: readonly ModulePlan[];
  readonly blocks?: readonly BlockPlan[];
  readonly after?: readonly PlannedEquation[];
}

/** Each call first adds its tool's label and that of the files it reads to the context. The files that it writes get the context's. */
export interface CallPlan {
  readonly tools: readonly string[];
  readonly sinks?: readonly PlannedSink[];
  readonly after?: readonly PlannedEquation[];
}

export interface PlannedSink {
  readonly flow: "acts" | "sends";
  readonly choice: readonly PlannedTerm[];
  readonly data?: readonly PlannedTerm[];
  readonly guards?: readonly (readonly PlannedTerm[])[];
  readonly untested?: readonly string[];
}

export interface ModulePlan {
  /** Its index in the plan. */
  readonly workflow: number;
  /** From the caller's cells to the module's, and back. */
  readonly passes?: readonly PlannedEquation[];
  readonly returns?: readonly PlannedEquation[];
  readonly after?: readonly PlannedEquation[];
}

export interface BlockPlan {
  /** The cells of which a block that runs beside others has its own copy. */
  readonly own?: readonly string[];
  readonly enter?: readonly PlannedEquation[];
}

/** The cell's new label is the join of the terms. */
export type PlannedEquation = readonly [cell: string, ...terms: PlannedTerm[]];

/** A cell, a cell's label as a verdict has it, or the label of an input. */
export type PlannedTerm = string | { readonly verdict: string } | Pick<Label, "untrusted" | "private">;

// The cells that a run gives a meaning. Any other is a variable's, or a name for what a step holds.

/** What the step's model has read, or what its tool was given and has returned. */
export const CONTEXT_CELL = "$context";
/** Starts the name of each cell for what the step's module has returned. */
export const RETURNED_CELL = "$returned";
/** In a call: the tool's own label. */
export const TOOL_CELL = "$tool";
/** In a call: the files that it reads. */
export const FILES_CELL = "$files";
