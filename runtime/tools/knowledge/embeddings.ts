import * as z from "zod/mini";
import {
  DEFAULT_MODELS,
  estimateTokens,
  timerMs,
  userMessage,
  varying,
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
import { dot } from "./ranking.js";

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

/** The embedding model, as one search uses it. */
export interface Embedder {
  /** Vectors can be compared only if this is the same. */
  readonly id: string;
  /** Each vector has length one. */
  embed(texts: readonly string[]): Promise<Float32Array[]>;
  /** What the search has paid so far, if anything. */
  usage(): Usage | undefined;
}

interface Meter {
  tokens: number;
}

/** The client of an embedding server. */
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

  embedder(signal?: AbortSignal): Embedder {
    const meter = { tokens: 0 };
    return {
      id: `${this.address} ${this.model}`,
      embed: (texts) => this.embed(texts, meter, signal),
      usage: () =>
        meter.tokens > 0 ? listedUsage(this.target, { input: meter.tokens, output: 0 }, this.env) : undefined,
    };
  }

  private async embed(input: readonly string[], meter: Meter, signal?: AbortSignal): Promise<Float32Array[]> {
    const { headers, settings } = this;
    const pace = { intervalMs: 0, concurrency: 8 };
    const service = {
      name: "the embedding server",
      urlVariable: "",
      defaultUrl: this.address,
      pace,
      isIdempotent: true,
    };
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
