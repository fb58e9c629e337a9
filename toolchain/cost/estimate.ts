/** What one run of a workflow will cost, before it is made. */

import { modelsIn } from "../../runtime/core/index.js";
import type { Env } from "../../runtime/files/env.js";
import type { History } from "../../runtime/journal/index.js";
import { Secrets } from "../../runtime/journal/secrets.js";
import type { Analysis } from "../../compiler/4-analyze/index.js";
import { Bill, type Charge } from "./bill.js";
import { CallFinder } from "./calls.js";
import { Formula } from "./formula.js";
import { learnFrom } from "./recorded.js";
import { DEFAULT_TOOLS, toolsOffered } from "./tools.js";
import { Unknowns, type Values } from "./unknowns.js";

export interface Basis {
  readonly env: Env;
  readonly given?: Values;
  /** Of any programs. */
  readonly runs?: readonly History[];
  /** What the runs say of another version of the program, for the steps that they do not show in this one. */
  readonly inherited?: Values;
}

export interface StepEstimate {
  readonly label: string;
  readonly model: string;
  readonly requests: number;
  readonly tokens: number;
  /** Absent if the model's price is unknown. */
  readonly usd?: number;
}

export interface Estimate {
  readonly steps: readonly StepEstimate[];
  /** In millionths of a dollar. Like the sums, it leaves out what is `unpriced`. */
  readonly formula: Formula;
  readonly usd: number;
  readonly withoutCache: number;
  /** What a program that has `batch` would cost without it. */
  readonly withoutBatch?: number;
  readonly unpriced: readonly string[];
  readonly unknowns: Unknowns;
  /** The unknowns that matter. */
  readonly names: readonly string[];
  /** The steps that name no tools, and what the schemas that they get for that cost. */
  readonly defaultTools?: { readonly steps: number; readonly tokens: number; readonly usd?: number };
  readonly runs: readonly History[];
}

export async function estimate(analysis: Analysis, basis: Basis): Promise<Estimate> {
  const { env, given = new Map(), inherited = new Map() } = basis;
  const unknowns = new Unknowns(given);
  const { calls, uncounted } = new CallFinder(analysis, unknowns, env, await toolsOffered(analysis));
  const runs = (basis.runs ?? []).filter(({ setup }) => setup.workflow === analysis.program.entry.name);
  // The runs were not made at the given values, and a fit to those would cancel their effect.
  learnFrom(runs, calls, unknowns.withoutGiven());
  // Fitted anew, the size of a value would make up for any text that was added beside it.
  for (const [name, value] of inherited)
    if (name.startsWith("tokens(") || !unknowns.recorded.has(name)) unknowns.recorded.set(name, value);

  const chargesAt = (valueOf: (name: string) => number, charged = calls): Charge[] => {
    const bill = new Bill(valueOf, env);
    return charged.map((call) => bill.charge(call));
  };
  const usdOf = (price: Formula, valueOf = unknowns.valueOf): number => price.at(valueOf) / 1e6;
  const charges = chargesAt(unknowns.valueOf);
  const secrets = new Secrets(env);
  const steps = charges.map(({ call: { label, model }, requests, tokens, price }) => ({
    label,
    // The name may come from the environment.
    model: model === undefined ? "a model that the run chooses" : secrets.mask(modelsIn(model)[0]),
    requests: unknowns.at(requests),
    tokens: unknowns.at(tokens),
    usd: price && usdOf(price),
  }));
  const formula = unknowns.simplified(totalOf(charges));
  const withDefaults = charges.filter(({ call }) => call.pieces[0]?.names.includes(DEFAULT_TOOLS));
  const withoutTools = (name: string): number => (name === DEFAULT_TOOLS ? 0 : unknowns.valueOf(name));
  const unbatched = calls.map((call) => ({ ...call, isBatched: false }));
  const used = new Set(
    [formula, ...charges.map(({ requests }) => unknowns.simplified(requests))].flatMap(({ names }) => names),
  );
  return {
    steps,
    formula,
    usd: usdOf(formula),
    withoutCache: usdOf(Formula.sum(charges.map(({ withoutCache }) => withoutCache ?? 0))),
    withoutBatch: calls.some(({ isBatched }) => isBatched)
      ? usdOf(totalOf(chargesAt(unknowns.valueOf, unbatched)))
      : undefined,
    unpriced: [...new Set(steps.flatMap(({ model, usd }) => (usd === undefined ? model : []))), ...uncounted],
    unknowns,
    names: unknowns.names.filter((name) => used.has(name)),
    defaultTools:
      withDefaults.length === 0
        ? undefined
        : {
            steps: new Set(withDefaults.map(({ call }) => call.request.step)).size,
            tokens: unknowns.valueOf(DEFAULT_TOOLS),
            usd: withDefaults.every(({ price }) => price)
              ? usdOf(formula) - usdOf(totalOf(chargesAt(withoutTools)), withoutTools)
              : undefined,
          },
    runs,
  };
}

function totalOf(charges: readonly Charge[]): Formula {
  return Formula.sum(charges.map(({ price }) => price ?? 0));
}
