import { conform, Interruption, isMap, mapIn, messageOf, numberIn, z } from "../core/index.js";
import type { Env } from "../files/env.js";
import { PROTOCOL_NAMES } from "./protocols/index.js";
import type { Quirks } from "./providers.js";

/** The user's settings for one model, which override the built-in tables. Prices are in dollars per million tokens. */
export interface Override extends Partial<Quirks> {
  contextWindow?: number;
  inputPrice?: number;
  outputPrice?: number;
}

export interface Settings {
  retries: number;
  /** How long a server may stay silent. */
  idleSeconds: number;
  /** How long one request may take, even if the server keeps sending. */
  deadlineSeconds: number;
  overrides: ReadonlyMap<string, Override>;
  /** It may name a proxy. */
  env: Env;
}

export function settingsIn(env: Env): Settings {
  const number = (name: string, fallback: number, least: number): number => {
    const value = env[name] ? numberIn(env[name]) : fallback;
    if (value !== undefined && value >= least) return value;
    throw new Interruption(`${name} must be a number from ${least} up, but it is "${env[name]}"`);
  };
  return {
    retries: number("LLM_RETRIES", 5, 0),
    idleSeconds: number("TIMEOUT", 300, 0.1),
    deadlineSeconds: number("SPEXC_MODEL_DEADLINE", 3600, 0.1),
    overrides: env["SPEXC_MODELS"] ? overridesIn(env["SPEXC_MODELS"]) : new Map(),
    env,
  };
}

function overridesIn(written: string): Map<string, Override> {
  const fields = {
    contextWindow: z.optional(z.int()),
    inputPrice: z.optional(z.number()),
    outputPrice: z.optional(z.number()),
    protocol: z.optional(z.enum(PROTOCOL_NAMES)),
    tokenCap: z.optional(z.enum(["max_tokens", "max_completion_tokens"])),
    formats: z.optional(z.enum(["all", "strict", "object", "none"])),
    stream: z.optional(z.boolean()),
    streamUsage: z.optional(z.boolean()),
    temperature: z.optional(z.boolean()),
  };
  try {
    const table = mapIn(written);
    if (!table) throw new Error("it must be a JSON object with a key for each model");
    const entries = Object.entries(table).map(([model, given]): [string, Override] => {
      const unknown = Object.keys(isMap(given) ? given : {}).find((name) => !Object.hasOwn(fields, name));
      if (unknown) throw new Error(`\`${unknown}\` is not one of ${Object.keys(fields).join(", ")}`);
      const override = conform(z.object(fields), given, model);
      const { contextWindow = 1, inputPrice, outputPrice } = override;
      if (contextWindow < 1 || Math.min(inputPrice ?? 0, outputPrice ?? 0) < 0)
        throw new Error(`${model} has a window below 1 or a price below 0`);
      if ((inputPrice === undefined) !== (outputPrice === undefined))
        throw new Error(`${model} needs both inputPrice and outputPrice`);
      return [model, override];
    });
    return new Map(entries);
  } catch (error) {
    throw new Interruption(`SPEXC_MODELS cannot be used: ${messageOf(error)}`);
  }
}
