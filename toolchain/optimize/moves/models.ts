import { counted } from "../../../runtime/hosts/display.js";
import { withChange, type StepChange } from "../project.js";
import { keepsScore } from "../race.js";
import type { Search } from "../search.js";
import type { TunedStep } from "../steps.js";
import type { ExampleMoves } from "./examples.js";

/** A call by which to compare prices. */
const TOKENS = { input: 1000, output: 100 };

/** Gives each step the cheapest of the named models that keeps the score, with examples if it needs them. */
export async function tryModels(search: Search, examples: ExampleMoves | undefined): Promise<void> {
  const { flags, project, setting } = search;
  const priceOf = (model: string): number | undefined => setting.runner.model.priceOf?.({ model }, TOKENS);
  const models = (flags.model ?? []).toSorted((a, b) => (priceOf(a) ?? 0) - (priceOf(b) ?? 0));
  const keeps = async (step: TunedStep, title: string, change: StepChange): Promise<boolean> => {
    const candidate = search.propose(
      `${title} in ${step.label}`,
      withChange(search.best.changes, step, change),
    );
    return candidate !== undefined && (await keepsScore(search, candidate)) && search.choose(candidate);
  };
  for (const step of project.steps) {
    const own = step.model === undefined ? undefined : priceOf(step.model);
    for (const model of models) {
      if (model === step.model || (priceOf(model) ?? -1) >= (own ?? Infinity)) continue;
      if (await keeps(step, model, { model })) break;
      const shown = search.best.changes.get(step)?.examples ? [] : ((await examples?.teaching(step)) ?? []);
      const title = `${model} with ${counted(shown.length, "example")}`;
      if (shown.length > 0 && (await keeps(step, title, { model, examples: shown }))) break;
    }
  }
}
