import { readsIn, type Expression } from "../../compiler/3-ir/expression.js";
import { EXPECTED } from "../../compiler/3-ir/prompt.js";
import type { ModelStep, Step } from "../../compiler/3-ir/step.js";
import type { Probes } from "../../compiler/6-emit/typescript/probes.js";
import type { CheckedProgram } from "../../compiler/project.js";
import { mapOf, type Value, type ValueMap, type Workflow } from "../../runtime/core/index.js";
import type { Env } from "../../runtime/files/env.js";
import type { History } from "../../runtime/journal/history.js";
import { retrace } from "../studio/runs/retrace.js";
import type { Watch } from "../studio/runs/watches.js";
import { placeOf, tunedSteps } from "./steps.js";

/** One time that a run reached a step. */
export interface Visit {
  /** The `index` of the step. */
  readonly step: number;
  /** The variables that it prints or attaches. */
  readonly inputs: ValueMap;
  /** Absent if the step failed. */
  readonly reply?: Value;
}

/** Recovers from a run's journal what each model step was given, and what it gave. */
export class Tracer {
  private readonly watches: Watch[] = [];
  private readonly indexes: ReadonlyMap<string, number>;

  constructor({ analysis }: CheckedProgram) {
    this.indexes = new Map(tunedSteps(analysis).map(({ step, index }) => [placeOf(step.span), index]));
  }

  /** The program must be built with these. */
  readonly probes: Probes = {
    atStep: (step) => this.watch(step),
    atResult: (step) => this.watch(step),
    watchedAt: (step) => (step.kind === "model" ? [...readsOf(step).values()] : []),
  };

  async visitsIn(workflow: Workflow, history: History, env: Env): Promise<Visit[]> {
    const { visits } = await retrace({ workflow, watches: this.watches }, history, env);
    return [...visits]
      .toSorted(([a], [b]) => a.localeCompare(b, "en", { numeric: true }))
      .flatMap(([, { watch, values, sets }]) => {
        const step = watch && this.indexes.get(placeOf(watch.step.span));
        if (!watch || step === undefined) return [];
        const inputs = mapOf(watch.reads.map((name, index) => [name, values[index] ?? null] as const));
        return { step, inputs, reply: sets.get(EXPECTED) };
      });
  }

  private watch(step: Step): number | undefined {
    if (step.kind !== "model") return undefined;
    return this.watches.push({ step, reads: [...readsOf(step).keys()], saves: EXPECTED }) - 1;
  }
}

function readsOf({ instruction, attach }: ModelStep): Map<string, Expression> {
  return new Map(readsIn([instruction, ...attach]).map((read) => [read.variable.name, read]));
}
