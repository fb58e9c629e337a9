import type { Expression } from "../../3-ir/expression.js";
import type { Block, Step } from "../../3-ir/step.js";
import { array, awaited, lambda, statement, type Code, type Statement } from "./code.js";
import { emit } from "./expressions.js";
import type { Scope } from "./scope.js";

/** Instruments a program to report the steps and branches that it reaches. Each numbered place gets a probe. */
export interface Probes {
  atStep?(step: Step): number | undefined;
  atBranch?(step: Step, body: Block): number | undefined;
  /** Expressions that the host may evaluate at a step's probe. */
  watchedAt?(step: Step): readonly Expression[];
  /** A probe that receives the step's value. */
  atResult?(step: Step): number | undefined;
}

/** The probe of a step, or of one of its branches. */
export function probe({ file, run }: Scope, step: Step, branch?: Block): Statement[] {
  const number = branch ? file.probes?.atBranch?.(step, branch) : file.probes?.atStep?.(step);
  if (number === undefined) return [];
  const watched = branch
    ? undefined
    : file.probes?.watchedAt?.(step).map((each) => lambda([], emit(file, each)));
  return [statement(file.helper("reached", run, number, watched && array(watched)).doc)];
}

/** A step's value, passed through its probe if it has one. */
export function probed({ file, run }: Scope, step: Step, value: Code): Code {
  const number = file.probes?.atResult?.(step);
  if (number === undefined) return value;
  const shown = file.helper("returned", run, number, value.promise ?? value);
  return value.promise ? awaited(shown) : shown;
}
