import * as z from "zod/mini";
import {
  DEFAULT_MODELS,
  estimateTokens,
  timerMs,
  userMessage,
  varying,
  type Passage,
  type Usage,
} from "../../core/index.js";
import type { Env } from "../../files/env.js";
import type { Target } from "../../model/model.js";
import { baseUrl, headersFor } from "../../model/protocols/openai/access.js";
import { routeFor } from "../../model/route.js";
import { listedUsage } from "../../model/served.js";
import type { Setting } from "../custom/definitions.js";
import { SettingExpander } from "../custom/servers/settings.js";
import { askJson } from "../net/service.js";
import type { ToolboxOptions } from "../toolbox.js";
import { Cache } from "./cache.js";

const BATCH = 64;
const ANSWER = z.object({
  data: z.array(z.object({ index: z.optional(z.int()), embedding: z.array(z.number()) })),
  usage: z.nullish(z.object({ prompt_tokens: z.nullish(z.number()) })),
});

export interface EmbeddingSettings {
  readonly model?: Setting;
  /** Without `/v1`. */
  readonly server?: Setting;
  readonly apiKey?: Setting;
  readonly headers: Readonly<Record<string, Setting>>;
  readonly timeoutSeconds?: number;
}

/** The tokens that one search has paid for. */
export interface Meter {
  tokens: number;
}

/** Ranks texts by how near they are to a query in meaning. */
export class Embeddings {
  private readonly variables: SettingExpander;
  private readonly target: Target;
  private readonly env: Env;
  private readonly model: string;
  private readonly address: string;
  private readonly headers: Record<string, string>;

  /** Throws if a key or an address is missing. */
  constructor(
    private readonly settings: EmbeddingSettings,
    private readonly options: ToolboxOptions,
  ) {
    const variables = (this.variables = new SettingExpander(options.env));
    const { model = [DEFAULT_MODELS.embedding], server, apiKey = [], headers } = settings;
    const key = variables.expand(apiKey, "KEY");
    this.target = { model: variables.expand(model), apiBase: server && `${variables.expand(server)}/v1` };
    this.env = { ...options.env, ...(key && { OPENAI_API_KEY: key }) };
    const route = routeFor(this.target, this.env);
    this.model = route.name;
    this.address = baseUrl(route);
    this.headers = headersFor(route, { api_key: key, extra_headers: variables.expandAll(headers) });
  }

  usageOf({ tokens }: Meter): Usage {
    return listedUsage(this.target, { input: tokens, output: 0 }, this.env);
  }

  /** Pays only for the texts that the KB did not have last time. */
  async index(name: string, passages: readonly Passage[], meter: Meter): Promise<Float32Array[]> {
    const texts = passages.map(({ text }) => text);
    const cache = new Cache<Map<string, Float32Array>>(this.options.cacheFolder);
    const key = JSON.stringify([name, this.address, this.model]);
    const known = (await cache.read(key)) ?? new Map<string, Float32Array>();
    const missing = [...new Set(texts)].filter((text) => !known.has(text));
    try {
      for (let start = 0; start < missing.length; start += BATCH) {
        const batch = missing.slice(start, start + BATCH);
        for (const [index, vector] of (await this.embed(batch, meter)).entries())
          known.set(batch[index] ?? "", vector);
      }
    } finally {
      const wanted = new Set(texts);
      if (missing.length > 0)
        await cache.write(key, new Map([...known].filter(([text]) => wanted.has(text))));
    }
    return texts.map((text) => known.get(text) ?? new Float32Array());
  }

  /** The positions of the vectors, nearest first. */
  async rank(
    query: string,
    vectors: readonly Float32Array[],
    meter: Meter,
    signal?: AbortSignal,
  ): Promise<number[]> {
    const [sought = new Float32Array()] = await this.embed([query], meter, signal);
    return vectors
      .map((vector, id) => ({ id, score: dot(vector, sought) }))
      .toSorted((one, other) => other.score - one.score)
      .map(({ id }) => id);
  }

  /** Each vector has length one. */
  private async embed(input: readonly string[], meter: Meter, signal?: AbortSignal): Promise<Float32Array[]> {
    const { headers, settings } = this;
    const pace = { intervalMs: 0, concurrency: 8 };
    const service = { name: "the embedding server", urlVariable: "", defaultUrl: this.address, pace };
    const timeoutMs = timerMs(settings.timeoutSeconds ?? 60);
    const request = { path: "/embeddings", headers, json: { model: this.model, input }, timeoutMs };
    const { data, usage } = await askJson(service, request, ANSWER, { options: this.options, signal }).catch(
      (error: Error) => {
        throw new Error(this.variables.mask(error.message));
      },
    );
    meter.tokens += usage?.prompt_tokens ?? estimateTokens(input.map((text) => userMessage(varying(text))));
    if (data.length !== input.length)
      throw new Error(`the embedding server gave ${data.length} vectors for ${input.length} texts`);
    return data
      .toSorted((one, other) => (one.index ?? 0) - (other.index ?? 0))
      .map(({ embedding }) => Float32Array.from(embedding))
      .map((vector) => ({ vector, length: Math.sqrt(dot(vector, vector)) || 1 }))
      .map(({ vector, length }) => vector.map((part) => part / length));
  }
}

function dot(left: Float32Array, right: Float32Array): number {
  let sum = 0;
  for (let index = 0; index < left.length; index += 1) sum += (left[index] ?? 0) * (right[index] ?? 0);
  return sum;
}
