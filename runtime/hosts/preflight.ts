import { readInputs, resolve, type Definition, type Environment, type ValueMap } from "../core/index.js";
import type { Model } from "../model/model.js";

/** Throws for a missing input, variable or key, so that none is found out after a call was paid for. */
export function preflight(
  definition: Definition,
  inputs: ValueMap,
  environment: Environment,
  model: Model,
  modelOverride: string | undefined,
): void {
  readInputs(definition, inputs);
  const needs = resolve(definition.needs ?? {}, environment);
  const isSet = (name: string): boolean => environment.optionalEnv(name) !== undefined;
  const missing = (needs.env ?? []).filter(
    ({ name, input, unless = [] }) =>
      ![name, ...unless].some(isSet) && !(input !== undefined && Object.hasOwn(inputs, input)),
  );
  const advice = missing.map(
    ({ name, input }) =>
      `the environment variable ${name} is not set${input === undefined ? ` (write $\${${name}} if it is meant as text)` : `, and the input \`${input}\` is not given`}`,
  );
  if (advice.length > 0) throw new Error(advice.join("; "));
  for (const target of needs.models ?? [])
    model.checkReady({ ...target, model: modelOverride ?? target.model });
}
