import type { Span } from "../../1-parse/source.js";
import type { Details } from "../../diagnostics/diagnostic.js";
import type { Expression } from "../expression.js";
import type { StepBase, Target } from "../step.js";
import { mapValue, PURE, type StepDescription } from "./description.js";

export interface AssignStep extends StepBase {
  readonly kind: "assign";
  readonly target: Target;
  readonly value: Expression;
  readonly unbraced?: Unbraced;
  /** In the second half of a split loop, it gives the variable the value that it had in the first. */
  readonly isRestoring?: boolean;
}

/** A value that is kept as text, but would be an expression with braces around its variables. */
export interface Unbraced {
  readonly span: Span;
  /** The variables that it names with no braces, each with the fields that it reads. */
  readonly paths: readonly (readonly string[])[];
  /** Prose has no calls, indexes or comparisons, but it may have `and`, `not`, a dash, a slash or a dot. */
  readonly mayBeProse: boolean;
  /** The help and the fixes for each reading. */
  readonly details: Details;
}

export const ASSIGN = {
  operands: ({ value }) => [value],
  mapData: mapValue,
  target: ({ target }) => target,
  blocks: null,
  control: "next",
  ...PURE,
} satisfies StepDescription<AssignStep>;
