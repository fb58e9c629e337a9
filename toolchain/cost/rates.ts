import { modelsIn, Interruption } from "../../runtime/core/index.js";
import type { Env } from "../../runtime/files/env.js";
import { minCachedAt } from "../../runtime/model/cache/limits.js";
import { pricesOf } from "../../runtime/model/catalogue.js";
import type { Tokens } from "../../runtime/model/exchanges.js";
import { dollarsFor } from "../../runtime/model/prices.js";
import { routeFor } from "../../runtime/model/route.js";
import { hasListedTier } from "../../runtime/model/served.js";
import { settingsIn } from "../../runtime/model/settings.js";
import { withAnyKey } from "../preview/request.js";
import type { Call } from "./calls.js";

/** Dollars per million tokens. */
export interface Rates {
  readonly input: number;
  readonly output: number;
  readonly cacheRead: number;
  readonly cacheWrite: number;
  /** The shortest prefix that is cached. */
  readonly minCached: number;
}

/** The rates of a step's first model, for a prompt of this size. Nothing if they are unknown. */
export function ratesOf(
  { model: written, apiBase, fields }: Call,
  prompt: number,
  env: Env,
): Rates | undefined {
  if (written === undefined || !hasListedTier(fields)) return undefined;
  const [model] = modelsIn(written);
  const override = settingsIn(env).overrides.get(model);
  let route;
  try {
    route = routeFor({ model, apiBase }, withAnyKey(env), override);
  } catch (error) {
    // A model with no address has no provider whose prices apply.
    if (error instanceof Interruption) return undefined;
    throw error;
  }
  const prices = pricesOf(model, route, override);
  if (!prices) return undefined;
  const size = Math.max(1, prompt);
  const rateOf = (tokens: Partial<Tokens>): number =>
    (dollarsFor(prices, { input: size, output: 0, ...tokens }, new Date()) * 1e6) / size;
  return {
    input: rateOf({}),
    output: rateOf({ output: size }) - rateOf({}),
    cacheRead: rateOf({ cacheRead: size }),
    cacheWrite: rateOf({ cacheWrite: size }),
    minCached: minCachedAt(route),
  };
}
