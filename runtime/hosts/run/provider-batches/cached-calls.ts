import pLimit from "p-limit";
import {
  attachedTo,
  DEFAULTS,
  estimateJsonTokens,
  estimateTokens,
  modelsIn,
  prefixOf,
  type Message,
  type ModelReply,
  type ModelRequest,
} from "../../../core/index.js";
import type { Env } from "../../../files/env.js";
import { MIN_BATCH_READERS, minCachedAt } from "../../../model/cache/limits.js";
import type { Tokens } from "../../../model/exchanges.js";
import { BATCH_PRICE, type Attachments } from "../../../model/model.js";
import { routeFor } from "../../../model/route.js";
import { listedUsage } from "../../../model/served.js";
import { settingsIn } from "../../../model/settings.js";
import type { Written } from "../log.js";
import type { Settling } from "./settling.js";
import { sharedPrefixes, type Readers } from "./shared-prefixes.js";

/**
 * Keeps out of a batch the calls that cost less without one. A call that is made at once reads a shared prefix for about
 * a tenth of the price, whereas each call of a batch may miss the cache.
 */
export class CachedCalls {
  /** The output tokens of the call that went ahead of the others with its prefix. */
  private readonly firstReplies = new WeakMap<Readers, Promise<number>>();
  /** An evaluation has far more runs under way than a provider would serve at once. */
  private readonly limit = pLimit(DEFAULTS.concurrency);

  constructor(private readonly settling: Settling) {}

  /** Gives nothing if the call belongs in a batch. */
  async askIfCheaper(
    request: ModelRequest,
    attachments: Attachments | undefined,
    env: Env,
    askAtOnce: () => Promise<Written<ModelReply>>,
  ): Promise<Written<ModelReply> | undefined> {
    const tokensIn = sizing(request, attachments);
    const [longest] = (await sharedPrefixes(request, this.settling))
      .map(({ mark, readers }) => ({ readers, tokens: tokensIn(prefixOf(request.messages, mark)) }))
      .toSorted((a, b) => b.tokens - a.tokens);
    if (!longest) return undefined;
    const { readers, tokens: shared } = longest;
    const target = { ...request, model: modelsIn(request.model)[0] };
    if (shared < minCachedAt(routeFor(target, env, settingsIn(env).overrides.get(target.model))))
      return undefined;

    const input = tokensIn(request.messages);
    const priceOf = (tokens: Tokens): number => listedUsage(target, tokens, env).usd ?? 0;
    const missed = readers.count >= MIN_BATCH_READERS ? shared : 0;
    const isCheaper = (output: number, cacheWrite: number): boolean =>
      priceOf({ input, output, cacheRead: shared - cacheWrite, cacheWrite }) <
      priceOf({ input, output, cacheWrite: missed }) * BATCH_PRICE;
    if (!isCheaper(0, shared / readers.count)) return undefined;

    // A batch halves the price of the output too, and only a reply can tell how long that is.
    const firstReply = this.firstReplies.get(readers);
    if (firstReply) return isCheaper(await firstReply, 0) ? await this.limit(askAtOnce) : undefined;
    const written = this.limit(askAtOnce);
    const output = written.then(({ result }) => result.usage?.outputTokens ?? 0).catch(() => 0);
    this.firstReplies.set(readers, output);
    return await written;
  }
}

/** Counts the tokens of a request up to the end of some of its messages. Its files share theirs by their sizes. */
function sizing(
  request: ModelRequest,
  attachments: Attachments | undefined,
): (messages: readonly Message[]) => number {
  const bytesIn = (messages: readonly Message[]): number =>
    attachedTo(messages).reduce((total, { size }) => total + size, 0);
  const perByte = (attachments?.tokens ?? 0) / Math.max(1, bytesIn(request.messages));
  return (messages) =>
    estimateJsonTokens(request.tools) + estimateTokens(messages) + bytesIn(messages) * perByte;
}
