import { setMaxListeners } from "node:events";
import { assistantMessage, messageOf, type ModelRequest } from "../core/index.js";
import { shortHash } from "../journal/hash.js";
import type { MarkedRequest, PromptCache } from "./cache/prompt-cache.js";
import type { Tokens } from "./exchanges.js";
import { RequestFailure } from "./failures.js";
import { foreignFields } from "./kwargs.js";
import type { AskOptions } from "./model.js";
import { prepare } from "./prepare.js";
import { loadMessages, protocolOf } from "./protocols/index.js";
import { originOf, type Fallback, type Outcome } from "./protocols/protocol.js";
import { CLOSED_MODELS } from "./providers.js";
import { TextStream } from "./reasoning.js";
import { received } from "./received.js";
import { estimatedTokens, keptMessage, whyUnusable } from "./reply.js";
import type { Route } from "./route.js";
import { send, type SendOptions } from "./send.js";
import type { Settings } from "./settings.js";
import type { Shared } from "./shared.js";
import { MAX_WAIT_MS, now, pause } from "./time.js";

const FIRST_WAIT_MS = 500;
const MAX_BACKOFF_MS = 30_000;
/** A call that has a fallback is retried only within its first `retryForMs`, and waits at most `maxWaitMs` at a time. */
const WITH_FALLBACK = { retries: 2, retryForMs: 30_000, maxWaitMs: 5000 };
/** A longer wait for a rate limit is reported. */
const NOTICEABLE_MS = 5000;

export interface Answer extends Outcome {
  /** Why the reply cannot be used, although it was paid for. */
  flaw?: string;
  /** The earlier attempts that were interrupted. A provider bills those too, but counts at most their prompts. */
  interrupted?: readonly Tokens[];
  reasoning?: string;
  /** The call is to go to its fallback. */
  isUnavailable?: boolean;
}

/** Carries the cost of interrupted attempts to the journal and the budget, when no reply replaces them. */
const NO_REPLY: Outcome = {
  message: assistantMessage(""),
  ending: "server-error",
  finishReason: "error",
  tokens: { input: 0, output: 0 },
};

type Change = Pick<Fallback, "quirks">;

const WITHOUT_MESSAGES = "it is asked over Chat Completions, with no cache and no thinking, since";

/** One model at one address. This is the only layer that retries a request. */
export class Endpoint {
  private readonly cache: PromptCache | undefined;
  /** The server has rejected the bodies with these hashes as too long, so a step's `retry` need not send them again. */
  private readonly overflowed = new Map<string, RequestFailure>();
  private readonly fallbacks = new Set<Change>();
  private readonly warned = new Set<string>();
  /** Whether a reply has had reasoning in its text. It is unknown until the first one has come. */
  private mayStartInReasoning: boolean | undefined;
  private loading: Promise<void> | undefined;

  constructor(
    readonly route: Route,
    private readonly settings: Settings,
    readonly shared: Shared,
  ) {
    this.cache = shared.cache;
  }

  async ask(
    given: ModelRequest,
    signal: AbortSignal | undefined,
    options: AskOptions,
    hasFallback: boolean,
  ): Promise<Answer> {
    const own = this.withoutForeignFields(given, options);
    if (this.route.quirks.protocol === "messages") await (this.loading ??= this.load(options));
    const request = (own.cache && this.cache?.mark(own, this.routeFor(own))) ?? own;
    // Every call of a run listens to the one signal.
    if (signal) setMaxListeners(0, signal);
    const { retries } = this.settings;
    const start = now();
    const { throttle, breaker } = this.shared;
    const turn = {
      signal,
      maxWaitMs: hasFallback ? WITH_FALLBACK.maxWaitMs : Infinity,
      promptTokens: () => estimatedTokens(request, NO_REPLY.message).input,
      onWait: (waitMs: number) => {
        if (waitMs > NOTICEABLE_MS) this.warnOnce("calls wait for its rate limit", options);
      },
    };
    const interrupted: Tokens[] = [];
    for (let failures = 0; ;) {
      let text = "";
      const onReceived = (piece: string): void => void (text += piece);
      const route = this.routeFor(request);
      const { successes } = throttle;
      const backoff = Math.min(FIRST_WAIT_MS * 2 ** failures, MAX_BACKOFF_MS) * (1 - Math.random() / 4);
      const waitAfter = (failure: unknown): number | undefined =>
        failure instanceof RequestFailure && failure.kind === "rate-limit" && isRetryable(failure)
          ? (failure.details.waitMs ?? backoff)
          : undefined;
      try {
        const attempt = (onHeaders?: SendOptions["onHeaders"]): Promise<Answer> =>
          this.attempt(request, route, signal, { ...options, onHeaders }, onReceived);
        // Batches have limits of their own.
        const answer = await (options.batch ? attempt() : throttle.run(attempt, { ...turn, waitAfter }));
        breaker.close();
        return { ...answer, interrupted };
      } catch (failure) {
        if (!(failure instanceof RequestFailure)) throw failure;
        // A model that finds fault with the request is back.
        if (failure.details.status && ["rejected", "overflow"].includes(failure.kind)) breaker.close();
        if (text || failure.tokens) {
          const { input, output } = estimatedTokens(request, assistantMessage(text));
          interrupted.push({
            input,
            ...failure.tokens,
            output: Math.max(output, failure.tokens?.output ?? 0),
          });
        }
        options.onRestart?.();
        const field = this.adapt(failure, request, route);
        if (field !== undefined) {
          this.warnOnce(`${failure.message}. Asking another way, because of ${field}`, options);
          continue;
        }
        if (hasFallback && this.goesToFallback(failure, failures, start, options))
          return { ...NO_REPLY, isUnavailable: true, interrupted };
        if (!isRetryable(failure) || failures >= retries) {
          const failsStep = isRetryable(failure) || failure.kind === "rejected";
          if (failsStep && interrupted.length > 0) return { ...NO_REPLY, flaw: failure.message, interrupted };
          throw failure;
        }
        // While other requests get through, a rate limit does not count as a failure.
        if (failure.kind !== "rate-limit" || successes === throttle.successes) failures += 1;
        if (options.batch) continue;
        const wait = failure.details.waitMs ?? backoff;
        if (!hasFallback)
          options.onWarning?.(`${failure.message}. Trying again in ${(wait / 1000).toFixed(1)} s`);
        await pause(wait, signal);
      }
    }
  }

  /** Whether a call that has a fallback goes to it after this failure. If so, other calls do too for a while. */
  private goesToFallback(
    { kind, message, details }: RequestFailure,
    failures: number,
    start: number,
    options: AskOptions,
  ): boolean {
    const { breaker } = this.shared;
    const isTemporary = kind === "transient" || kind === "rate-limit";
    if (!isTemporary && kind !== "credit" && kind !== "no-model") return false;
    const isLong = (details.waitMs ?? 0) > WITH_FALLBACK.maxWaitMs;
    const mayRetry =
      failures < Math.min(this.settings.retries, WITH_FALLBACK.retries) &&
      now() - start < WITH_FALLBACK.retryForMs;
    if (kind === "transient" && mayRetry && !isLong && !breaker.isOpen) return false;
    // A model at its limit comes and goes every few seconds.
    if (kind === "rate-limit") this.warnOnce("calls past its rate limit go to the next model", options);
    else if (!breaker.isOpen) options.onWarning?.(`${message}. Asking the next model until this one is back`);
    breaker.open(isTemporary, kind === "rate-limit" || isLong ? details.waitMs : undefined);
    return true;
  }

  private async load(options: AskOptions): Promise<void> {
    await loadMessages().catch((error: unknown) => {
      this.fallbacks.add({ quirks: { protocol: "chat" } });
      options.onWarning?.(`${WITHOUT_MESSAGES} ${messageOf(error)}`);
    });
  }

  private withoutForeignFields(request: ModelRequest, options: AskOptions): ModelRequest {
    const foreign = foreignFields(request);
    if (foreign.length === 0) return request;
    const message = `it is not sent the model_kwargs that were written for another provider: ${foreign.join(", ")}`;
    this.warnOnce(message, options);
    const fields = Object.entries(request.fields).filter(([name]) => !foreign.includes(name));
    return { ...request, fields: Object.fromEntries(fields) };
  }

  /** The route with the fallbacks chosen so far, and with a protocol that can send this request. */
  private routeFor({ fields }: ModelRequest, fallbacks: Iterable<Change> = this.fallbacks): Route {
    const quirks = { ...this.route.quirks };
    if (protocolOf(this.route).unsupportedFields.some((name) => (fields[name] ?? null) !== null))
      quirks.protocol = "chat";
    for (const fallback of fallbacks) Object.assign(quirks, fallback.quirks);
    if (this.route.quirks.protocol === "messages" && quirks.protocol !== "messages") quirks.cache = "none";
    return { ...this.route, quirks };
  }

  /** Chooses a fallback for a field that the server has rejected, and returns the field. Each is tried once. */
  private adapt(failure: RequestFailure, request: ModelRequest, used: Route): string | undefined {
    const { serverText = "" } = failure.details;
    const hashFor = (route: Route): string =>
      hashOf(protocolOf(route).encode(prepare(request, route), route));
    const changesRequest = (fallback: Fallback): boolean =>
      hashFor(this.routeFor(request, new Set(this.fallbacks).add(fallback))) !== hashFor(used);
    const fallback = protocolOf(used)
      .fallbacks.filter(({ field, when }) =>
        typeof when === "function"
          ? when(failure, used)
          : failure.kind === "rejected" &&
            new RegExp(`\\b${field}\\b`).test(serverText) &&
            when.test(serverText),
      )
      .find(changesRequest);
    if (fallback) this.fallbacks.add(fallback);
    return fallback?.field;
  }

  private async attempt(
    request: MarkedRequest,
    route: Route,
    signal: AbortSignal | undefined,
    options: SendOptions,
    onReceived: (piece: string) => void,
  ): Promise<Answer> {
    const protocol = protocolOf(route);
    const { attachments } = options;
    const prepared = prepare(attachments ? await attachments.inline(request, route) : request, route);
    const ignored = protocol.ignoredFields?.(prepared, route) ?? [];
    if (ignored.length > 0) this.warnOnce(`it ignores ${ignored.join(" and ")}`, options);
    if (prepared.temperature !== request.temperature)
      this.warnOnce(`it refuses a temperature of ${request.temperature}, so none is sent`, options);

    const body = protocol.encode(prepared, route);
    const known = this.overflowed.size > 0 && this.overflowed.get(hashOf(body));
    if (known) throw known;
    const stream = new TextStream(
      (piece) => options.onText?.(piece),
      this.mayStartInReasoning ?? !(route.provider.separatesReasoning || CLOSED_MODELS.test(route.name)),
    );
    const call = { route, body, fields: request.fields };
    const onText = (piece: string): void => {
      onReceived(piece);
      stream.add(piece);
    };
    const sendNow = (onBegun?: () => void): Promise<Outcome> =>
      send(protocol, call, { ...options, onText, onBegun }, this.settings, signal);
    const outcome = await (
      options.batch?.(protocol, call) ??
      this.cache?.inTurn(request, signal, sendNow) ??
      sendNow()
    ).catch((failure: unknown) => {
      if (failure instanceof RequestFailure && failure.kind === "overflow")
        this.overflowed.set(hashOf(body), failure);
      throw failure;
    });
    if (outcome.ending === "server-error")
      throw Object.assign(
        new RequestFailure("transient", `its reply was cut off (${outcome.finishReason})`),
        { tokens: outcome.tokens },
      );
    const reply = received(keptMessage(outcome.message, request.messages.length, originOf(route)), request);
    const flaw = whyUnusable(outcome, prepared.cap);
    if (flaw === undefined) {
      if (outcome.message.text) this.mayStartInReasoning ||= reply.reasoning !== undefined;
      stream.end(reply.message.text);
    }
    return { ...outcome, ...reply, flaw };
  }

  private warnOnce(message: string, options: AskOptions): void {
    if (!this.warned.has(message)) options.onWarning?.(message);
    this.warned.add(message);
  }
}

function hashOf(body: object): string {
  return shortHash(JSON.stringify(body));
}

function isRetryable({ kind, details: { waitMs = 0 } }: RequestFailure): boolean {
  return (kind === "transient" || kind === "rate-limit") && waitMs <= MAX_WAIT_MS;
}
