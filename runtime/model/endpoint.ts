import { setMaxListeners } from "node:events";
import { assistantMessage, type ModelRequest } from "../core/index.js";
import { adapterFor, withoutForeignFields, type Adapter } from "./adapter.js";
import { senderFor, type Reply, type SendOnce } from "./attempt.js";
import type { Tokens } from "./exchanges.js";
import { RequestFailure } from "./failures.js";
import type { AskOptions, WarnOnce } from "./model.js";
import type { Outcome } from "./protocols/protocol.js";
import { estimatedTokens } from "./reply.js";
import type { Route } from "./route.js";
import type { SendOptions } from "./send.js";
import type { Settings } from "./settings.js";
import type { Shared } from "./shared.js";
import { MAX_WAIT_MS, now, pause } from "./time.js";

const FIRST_WAIT_MS = 500;
const MAX_BACKOFF_MS = 30_000;
/** A call that has a fallback is retried only within its first `retryForMs`, and waits at most `maxWaitMs` at a time. */
const WITH_FALLBACK = { retries: 2, retryForMs: 30_000, maxWaitMs: 5000 };
/** A longer wait for a rate limit is reported. */
const NOTICEABLE_MS = 5000;

export interface Answer extends Reply {
  /** The earlier attempts that were interrupted. A provider bills those too, but counts at most their prompts. */
  interrupted?: readonly Tokens[];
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

/** One model at one address. This is the only layer that retries a request. */
export class Endpoint {
  private readonly adapter: Adapter;
  private readonly sendOnce: SendOnce;
  private readonly warnOnce: WarnOnce;

  constructor(
    readonly route: Route,
    private readonly settings: Settings,
    readonly shared: Shared,
  ) {
    const warned = new Set<string>();
    this.warnOnce = (message, options) => {
      if (!warned.has(message)) options.onWarning?.(message);
      warned.add(message);
    };
    this.adapter = adapterFor(route);
    this.sendOnce = senderFor(settings, shared.cache, this.warnOnce);
  }

  async ask(
    given: ModelRequest,
    signal: AbortSignal | undefined,
    options: AskOptions,
    hasFallback: boolean,
  ): Promise<Answer> {
    const { adapter, warnOnce } = this;
    const { cache, throttle, breaker } = this.shared;
    const own = withoutForeignFields(given, options, warnOnce);
    if (this.route.quirks.protocol === "messages") await adapter.load(options);
    const request = (own.cache && cache?.mark(own, adapter.routeFor(own))) ?? own;
    // Every call of a run listens to the one signal.
    if (signal) setMaxListeners(0, signal);
    const { retries } = this.settings;
    const start = now();
    const turn = {
      signal,
      maxWaitMs: hasFallback ? WITH_FALLBACK.maxWaitMs : Infinity,
      promptTokens: () => estimatedTokens(request, NO_REPLY.message).input,
      onWait: (waitMs: number) => {
        if (waitMs > NOTICEABLE_MS) warnOnce("calls wait for its rate limit", options);
      },
    };
    const interrupted: Tokens[] = [];
    for (let failures = 0; ;) {
      let text = "";
      const onReceived = (piece: string): void => void (text += piece);
      const route = adapter.routeFor(request);
      const { successes } = throttle;
      const backoff = Math.min(FIRST_WAIT_MS * 2 ** failures, MAX_BACKOFF_MS) * (1 - Math.random() / 4);
      const waitAfter = (failure: unknown): number | undefined =>
        failure instanceof RequestFailure && failure.kind === "rate-limit" && isRetryable(failure)
          ? (failure.details.waitMs ?? backoff)
          : undefined;
      try {
        const attempt = (onHeaders?: SendOptions["onHeaders"]): Promise<Reply> =>
          this.sendOnce(request, route, signal, { ...options, onHeaders }, onReceived);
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
        const field = adapter.adapt(failure, request, route);
        if (field !== undefined) {
          warnOnce(`${failure.message}. Asking another way, because of ${field}`, options);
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
}

function isRetryable({ kind, details: { waitMs = 0 } }: RequestFailure): boolean {
  return (kind === "transient" || kind === "rate-limit") && waitMs <= MAX_WAIT_MS;
}
