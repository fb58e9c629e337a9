import { obtain } from "../../../runtime/core/index.js";
import { readsIn, type Expression, type Variable } from "../../3-ir/expression.js";
import { operandsOf, stepsIn, writtenBy } from "../../3-ir/walk.js";
import type { Program } from "../../3-ir/workflow.js";
import { reached } from "../../support/graphs.js";

/** The expressions, and all that their values may be computed from, on any path and in any file. */
export type Origins = (expressions: readonly Expression[]) => Expression[];

/** It does not look through a model, a tool or a person, whose result is a new value. */
export function originsIn(program: Program): Origins {
  let sources: Map<Variable, Expression[]> | undefined;
  const sourcesOf = (expression: Expression): Expression[] =>
    readsIn([expression]).flatMap(({ variable }) => (sources ??= sourcesIn(program)).get(variable) ?? []);
  return (expressions) => [...reached(expressions, sourcesOf)];
}

function sourcesIn({ workflows }: Program): Map<Variable, Expression[]> {
  const sources = new Map<Variable, Expression[]>();
  const add = (variable: Variable, values: readonly Expression[]): unknown =>
    obtain(sources, variable, () => []).push(...values);
  for (const { parameters, body } of workflows) {
    for (const { variable, default: value } of parameters) if (value) add(variable, [value]);
    for (const step of stepsIn(body)) {
      if (step.kind === "assign" || step.kind === "each")
        for (const variable of writtenBy(step)) add(variable, operandsOf(step));
      if (step.kind !== "call") continue;
      for (const module of step.modules.values()) {
        const given = [...step.arguments, ...step.ambient];
        for (const { variable } of module.parameters) {
          const values = given.flatMap(({ name, value }) => (name === variable.name ? value : []));
          add(variable, step.spread ? [...values, step.spread] : values);
        }
        const results = stepsIn(module.body).flatMap((each) =>
          each.kind === "return" ? operandsOf(each) : [],
        );
        for (const variable of writtenBy(step)) add(variable, results);
      }
    }
  }
  return sources;
}
