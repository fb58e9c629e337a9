import {
  ContextOverflow,
  Interruption,
  modelsIn,
  NoReply,
  obtain,
  retirementOf,
  type Effect,
  type ModelRequest,
  type Usage,
} from "../core/index.js";
import type { Env } from "../files/env.js";
import { Secrets } from "../journal/secrets.js";
import { pricesOf, windowOf } from "./catalogue.js";
import { Endpoint, type Answer } from "./endpoint.js";
import { EXCHANGES, type Exchange, type Tokens } from "./exchanges.js";
import { RequestFailure } from "./failures.js";
import { keyIn } from "./kwargs.js";
import { askInOrder, sumOfUsage, type Attempt } from "./model-list.js";
import { BATCH_PRICE, ModelUnavailable, type AskOptions, type Model, type Target } from "./model.js";
import { dollarsFor, type Price } from "./prices.js";
import { promptCutIn, estimatedTokens } from "./reply.js";
import { routeFor, type Route } from "./route.js";
import { settingsIn } from "./settings.js";
import { sharedFor } from "./shared.js";
import { MAX_WAIT_MS } from "./time.js";

/** The price table holds the rates of these values of `service_tier` and `speed` alone. */
const STANDARD_TIERS: readonly unknown[] = [undefined, null, "auto", "default", "standard", "standard_only"];

interface Opened {
  readonly endpoint: Endpoint;
  readonly prices?: readonly Price[];
}

/** Real models, reached with the keys and addresses in this environment. */
export function servedModel(env: Env): Model {
  const settings = settingsIn(env);
  const endpoints = new Map<string, Opened>();
  const windows = new Map<string, number>();

  const open = (target: Target & Partial<ModelRequest>): Opened => {
    const key = keyIn(target.fields);
    return obtain(endpoints, `${target.model} ${target.apiBase} ${key}`, () => {
      const override = settings.overrides.get(target.model);
      const route = routeFor(target, env, override);
      const endpoint = new Endpoint(
        route,
        settings,
        sharedFor({ ...route, key: key ?? route.key }, override),
      );
      return { endpoint, prices: pricesOf(target.model, route, override) };
    });
  };

  const openAll = ({ model, apiBase }: Target): Opened[] =>
    modelsIn(model).map((name) => open({ model: name, apiBase }));

  async function askOne(
    effect: Effect<"model">,
    request: ModelRequest,
    hasFallback: boolean,
    signal?: AbortSignal,
    options?: AskOptions,
  ): Promise<Attempt> {
    const { endpoint, prices } = open(request);
    const { provider, address } = endpoint.route;
    // Servers quote keys in their errors.
    const about = (text: string): string =>
      new Secrets({ ...env, api_key: keyIn(request.fields) }).mask(
        `${request.model} at ${address.host}: ${text}`,
      );
    const onWarning = (text: string): void => options?.onWarning?.(about(text));
    const exchange: Exchange = { effect, provider: provider.id, address };
    let answer: Answer | undefined;
    try {
      answer = await endpoint.ask(request, signal, { ...options, onWarning }, hasFallback);
    } catch (error) {
      throw error instanceof RequestFailure ? errorFor(error, request.model, endpoint.route, about) : error;
    } finally {
      if (EXCHANGES.hasSubscribers) EXCHANGES.publish({ ...exchange, ...answer });
    }
    const usage = usageOf(request, answer, prices);
    if (options?.batch && usage.usd) usage.usd *= BATCH_PRICE;
    const { message, reasoning } = answer;
    const reply = { message, usage, ...(reasoning !== undefined && { reasoning }) };
    if (answer.isUnavailable) return { ...reply, isUnavailable: true };
    if (answer.flaw) return { ...reply, flaw: about(answer.flaw) };
    const cut =
      answer.tokens &&
      promptCutIn(
        request,
        answer.tokens,
        "contextWindowVariable" in provider,
        options?.attachments?.textTokens,
      );
    if (cut?.isCertain) return { ...reply, flaw: about(cut.message) };
    if (cut) onWarning(cut.message);
    return reply;
  }

  return {
    checkReady: (target) => void openAll(target),
    checkBatch(target) {
      if (!openAll(target)[0]?.endpoint.route.provider.hasBatches)
        throw new Interruption(`${target.model} cannot be asked in a batch: only OpenAI and Anthropic can`);
    },
    contextWindow: (model) =>
      obtain(windows, model, () =>
        Math.max(...modelsIn(model).map((name) => windowOf(name, settings.overrides.get(name), env))),
      ),
    hasPrice: (target) =>
      openAll(target).every(({ endpoint, prices }) => prices ?? endpoint.route.provider.isReseller),
    priceOf(target, tokens) {
      const dearest = Math.max(
        ...openAll(target).map(({ prices }) => priced(tokens, prices).usd ?? Infinity),
      );
      return dearest < Infinity ? dearest : undefined;
    },
    awaitsReady: true,
    ask: async (effect, signal, options) =>
      await askInOrder(
        effect.request,
        (model) => open({ ...effect.request, model }).endpoint.shared.breaker,
        (request, hasFallback) => askOne(effect, request, hasFallback, signal, options),
      ),
  };
}

/** For a call that was made without `Model.ask`. */
export function listedUsage(target: Target, tokens: Tokens, env: Env): Usage {
  const override = settingsIn(env).overrides.get(target.model);
  return priced(tokens, pricesOf(target.model, routeFor(target, env), override));
}

export function hasListedTier(fields: ModelRequest["fields"]): boolean {
  return ["service_tier", "speed"].every((name) => STANDARD_TIERS.includes(fields[name]));
}

function usageOf(request: ModelRequest, answer: Answer, prices: readonly Price[] | undefined): Usage {
  const { message, reasoning = "" } = answer;
  const whole = answer.tokens ?? estimatedTokens(request, { ...message, text: reasoning + message.text });
  // Each is priced alone, since a long prompt has rates of its own.
  const usage = [whole, ...(answer.interrupted ?? [])]
    .map((tokens) => priced(tokens, hasListedTier(request.fields) ? prices : undefined))
    .reduce(sumOfUsage);
  return typeof answer.usd === "number" ? { ...usage, usd: answer.usd } : usage;
}

function priced(tokens: Tokens, prices: readonly Price[] | undefined): Usage {
  const cost = prices && { usd: Number(dollarsFor(prices, tokens, new Date()).toFixed(10)) };
  const { input, output, cacheRead, cacheWrite } = tokens;
  const cached = {
    ...(cacheRead && { cacheReadTokens: cacheRead }),
    ...(cacheWrite && { cacheWriteTokens: cacheWrite }),
  };
  return { inputTokens: input, outputTokens: output, ...cached, ...cost };
}

/** A failure that no workflow could fix is an `Interruption`, so that `retry` and `on_error` do not hide it. */
function errorFor(
  cause: RequestFailure,
  model: string,
  route: Route,
  about: (text: string) => string,
): Error {
  const { kind, message, details } = cause;
  const { waitMs = 0 } = details;
  if (kind === "overflow")
    return new ContextOverflow(about(`the prompt does not fit the model's window; ${message}`));
  if (kind === "no-model") return new ModelUnavailable(about(`${otherModelAdvice(model)}; ${message}`));
  if (kind === "credit") return new Interruption(about(`the account is out of credit; ${message}`));
  if (kind === "key") return new Interruption(about(`check ${route.keyVariable}; ${message}`));
  if (waitMs > MAX_WAIT_MS)
    return new Interruption(about(`resume in ${Math.ceil(waitMs / 60_000)} minutes; ${message}`));
  return new (kind === "setup" ? Interruption : NoReply)(about(message), { cause });
}

function otherModelAdvice(model: string): string {
  const retirement = retirementOf(model);
  const cause = retirement
    ? `its retirement date is ${retirement.date}, and its successor is ${retirement.successor}`
    : "the server has no such model, or its address is wrong";
  return `${cause}. Choose another model with --model, or with \`model\` in the program`;
}
