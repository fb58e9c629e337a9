import type { Variable } from "../../3-ir/expression.js";

/** An immutable set of one file's variables, a bit for each, so that a union costs one operation. */
export type VariableSet = bigint;

export const NO_VARIABLES: VariableSet = 0n;

export function setOf(variables: Iterable<Variable | undefined>): VariableSet {
  let set = NO_VARIABLES;
  for (const variable of variables) if (variable) set |= 1n << BigInt(variable.index);
  return set;
}

export function has(set: VariableSet, { index }: Variable): boolean {
  return ((set >> BigInt(index)) & 1n) === 1n;
}

export function without(set: VariableSet, ...variables: (Variable | undefined)[]): VariableSet {
  return set & ~setOf(variables);
}

export function union(sets: readonly VariableSet[]): VariableSet {
  return sets.reduce((all, set) => (set === NO_VARIABLES ? all : all | set), NO_VARIABLES);
}
