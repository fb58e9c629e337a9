/** Prices the calls of a program. The values of the unknowns decide what is long enough to cache, and which tier applies. */

import type { Env } from "../../runtime/files/env.js";
import { MIN_BATCH_READERS } from "../../runtime/model/cache/limits.js";
import { BATCH_PRICE } from "../../runtime/model/model.js";
import type { Call } from "./calls.js";
import { Formula } from "./formula.js";
import { isAsked } from "./pieces.js";
import { ratesOf } from "./rates.js";

/** What all runs of one step cost, in millionths of a dollar. The prices are absent if the model's are unknown. */
export interface Charge {
  readonly call: Call;
  readonly requests: Formula;
  readonly tokens: Formula;
  readonly price?: Formula;
  readonly withoutCache?: Formula;
}

interface Cached {
  readonly read: Formula;
  readonly written: Formula;
}

export function promptOf({ pieces, history }: Call): Formula {
  return Formula.sum([...pieces, ...(history?.parts.map(({ tokens }) => tokens) ?? [])]);
}

export class Bill {
  /** The shared prefixes that an earlier step has written, each as the list of its requests. */
  private readonly written = new Set<object>();

  constructor(
    private readonly valueOf: (name: string) => number,
    private readonly env: Env,
  ) {}

  /** Takes the calls in the order of the program. */
  charge(call: Call): Charge {
    const { count, turns, result } = call;
    const prompt = promptOf(call);
    const requests = count.times(turns.plus(1));
    // Each request of a tool loop sends the one before it again, and one more result.
    const meanPrompt = prompt.plus(result.times(turns).times(0.5));
    const input = requests.times(meanPrompt);
    const output = count.times(call.reply.plus(call.reasoning));
    const tokens = input.plus(output);
    const rates = ratesOf(call, this.at(meanPrompt), this.env);
    if (!rates) return { call, requests, tokens };

    const withoutCache = input.times(rates.input).plus(output.times(rates.output));
    const priceWith = ({ read, written }: Cached): Formula =>
      Formula.sum([
        withoutCache,
        read.times(rates.cacheRead - rates.input),
        written.times(rates.cacheWrite - rates.input),
      ]);
    if (call.isBatched) {
      // A batch cannot count on the cache. As in a run, calls are made at once if it may cost more when all of them miss.
      const shared = this.inPrefixes(call, requests, rates.minCached);
      const marked = this.at(count) >= MIN_BATCH_READERS ? shared.read.plus(shared.written) : Formula.ZERO;
      const worst = priceWith({ read: Formula.ZERO, written: marked }).times(BATCH_PRICE);
      const batched = withoutCache.times(BATCH_PRICE);
      const isAtOnce = this.at(priceWith(shared)) < this.at(worst);
      // The cache does not outlast the wait.
      if (!isAtOnce && this.at(count) > 0) this.written.clear();
      return { call, requests, tokens, price: isAtOnce ? priceWith(shared) : batched, withoutCache: batched };
    }
    const first = this.inFirstRequests(call, prompt, rates.minCached);
    const later = this.inLaterRequests(call, prompt, first, rates.minCached);
    const price = priceWith({
      read: first.read.plus(later.read),
      written: first.written.plus(later.written),
    });
    return { call, requests, tokens, price, withoutCache };
  }

  private inFirstRequests(call: Call, prompt: Formula, minCached: number): Cached {
    const { count, history, pieces, request } = call;
    const asked = Formula.sum(pieces.filter((_, index) => isAsked(request.pieces[index]!)));
    const sent = prompt.minus(asked).minus(history?.unsent ?? 0);
    const isContinued = history && this.at(history.continued) > 0 && this.at(sent) >= minCached;
    const opening = isContinued ? count.minus(history.continued) : count;
    const shared = this.inPrefixes(call, opening, minCached);
    // The mean history counts the runs that open a conversation too, which have none.
    const grown = Formula.sum(history?.parts.slice(1).map(({ tokens }) => tokens) ?? []);
    const read = isContinued
      ? Formula.sum([shared.read, history.continued.times(sent), opening.times(grown)])
      : shared.read;
    if (!call.expectsMore || this.at(prompt) < minCached) return { read, written: shared.written };

    // Nothing follows the last iteration of a loop that alone continues a conversation.
    const { continuedBy, loops } = request;
    const isLast = typeof continuedBy === "number" && this.at(call.turns) === 0;
    const ends = (isLast && call.loopCounts[loops.length - continuedBy]) || Formula.ZERO;
    if (this.at(ends) >= this.at(count)) return { read, written: shared.written };
    const unwritten = ends.times(asked.plus(history?.unsent ?? 0));
    return { read, written: count.times(prompt).minus(read).minus(unwritten) };
  }

  /** A prefix is written once for each value that the loops around it give it, and otherwise read. */
  private inPrefixes(
    { prefixes, pieces, loopCounts, request }: Call,
    count: Formula,
    minCached: number,
  ): Cached {
    let [read, written, covered] = [Formula.ZERO, Formula.ZERO, Formula.ZERO];
    for (const { length, requests, hasOtherReader, loops } of prefixes) {
      const tokens = Formula.sum(pieces.slice(0, length));
      const versions = loopCounts[request.loops.length - loops] ?? count;
      const isRepeated = this.at(count) > this.at(versions);
      if (this.at(tokens) < minCached || !(isRepeated || hasOtherReader)) continue;
      const writes = this.written.has(requests) ? Formula.ZERO : isRepeated ? versions : count;
      if (this.at(count) >= this.at(versions)) this.written.add(requests);
      const added = tokens.minus(covered);
      read = read.plus(added.times(count.minus(writes)));
      written = written.plus(added.times(writes));
      covered = tokens;
    }
    return { read, written };
  }

  private inLaterRequests(
    { count, turns, result }: Call,
    prompt: Formula,
    first: Cached,
    minCached: number,
  ): Cached {
    const { ZERO } = Formula;
    if (this.at(turns) <= 0 || this.at(prompt.plus(result.times(turns))) < minCached)
      return { read: ZERO, written: ZERO };
    // The second request writes what the first did not.
    const uncached = count.times(prompt).minus(first.read).minus(first.written);
    const late = uncached.times(this.at(turns) < 1 ? turns : 1);
    const repeated = count.times(turns).times(prompt.plus(result.times(turns.minus(1)).times(0.5)));
    return { read: repeated.minus(late), written: count.times(turns).times(result).plus(late) };
  }

  private at(formula: Formula): number {
    return formula.at(this.valueOf);
  }
}
