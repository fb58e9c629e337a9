/** One model step as a program of its own, whose inputs are the step's variables and whose result is its value. */

import { textOf } from "../../compiler/1-parse/source.js";
import { readsIn, type ExpressionOf } from "../../compiler/3-ir/expression.js";
import type { Type } from "../../compiler/3-ir/types.js";
import { operandsOf, stepsIn } from "../../compiler/3-ir/walk.js";
import type { Analysis } from "../../compiler/4-analyze/index.js";
import { withQuotations } from "../../compiler/5-optimize/guard/quoting.js";
import { locateStep, type Located } from "./locate.js";
import { setsPrompt, sliceFor, typeOfGiven, type Slice } from "./slice.js";

export class LoneStep {
  readonly located: Located;
  /** Those that its request is made from, by name. */
  readonly variables: ReadonlyMap<string, Type>;
  private readonly whole: Analysis;

  /** `written` is the step's name or id. */
  constructor(analysis: Analysis, written: string) {
    // A slice does not show where its values came from.
    this.whole = withQuotations(analysis);
    this.located = locateStep(this.whole.program, written);
    const { step, levels } = this.located;
    const { body, config } = levels.at(-1)!.workflow;
    const own = readsIn([step, ...stepsIn(body).filter(setsPrompt)].flatMap(operandsOf))
      .concat(readsIn([...config.values()]))
      .filter(isNamed)
      .map(({ variable }) => variable.name);
    const names = [...own, ...this.given([...new Set(own)]).placeholders];
    this.variables = new Map(names.map((name) => [name, typeOfGiven(this.whole, levels, name, "alone")]));
  }

  /** The program that has an input for each of these variables, and computes the others where it can. */
  given(names: readonly string[]): Slice {
    return sliceFor(this.whole, this.located, names, "alone");
  }
}

/** Whether the author would know the variable by its name. */
export function isNamed({ variable, span }: ExpressionOf<"read">): boolean {
  return (
    variable.role === "named" || (variable.name === "prev_output" && textOf(span).includes(variable.name))
  );
}
