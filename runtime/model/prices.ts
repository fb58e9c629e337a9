import { obtain } from "../core/index.js";
import type { Tokens } from "./exchanges.js";
import TABLE from "./price-table.json" with { type: "json" };

/** Dollars per million tokens of input, output, cache reads, cache writes and generated images. The last three may have none of their own. */
type Rates = readonly (number | null)[];

export interface Price {
  rates: Rates;
  /** Other rates for a prompt of more than so many tokens, shortest first. */
  above?: readonly { tokens: number; rates: Rates }[];
  /** The first day on which it applies. */
  from?: string;
  /** The times of day, in UTC, between which it applies. */
  hours?: readonly string[];
}

export interface Listing {
  window?: number;
  /** The last one that applies is used. */
  prices: readonly Price[];
}

/** `names` holds patterns, separated by spaces. Rows are terse because every bundle holds them all, so that `--model` is priced too. */
type Row = readonly [names: string, window: number | null, ...prices: (Price | number[])[]];

// oxlint-disable-next-line typescript/no-unsafe-type-assertion -- `npm run prices` writes the table, and JSON has no tuples.
const ROWS = TABLE.providers as unknown as Readonly<Record<string, readonly Row[]>>;

/** Every run of a server asks about the same few models, and a search goes through hundreds of patterns. */
const listings = new Map<string, Listing | undefined>();

export function listingFor(provider: string | undefined, model: string): Listing | undefined {
  return obtain(listings, `${provider} ${model}`, () => findListing(provider, model.toLowerCase()));
}

function findListing(provider: string | undefined, name: string): Listing | undefined {
  const find = (spelling: string): Row | undefined =>
    ROWS[provider ?? ""]?.find(([names]) => names.split(" ").some((pattern) => matches(pattern, spelling)));
  const row = find(name) ?? find(name.replace(/-(20\d\d)(\d\d)(\d\d)\b/, "-$1-$2-$3"));
  if (!row) return undefined;
  const [, window, ...prices] = row;
  return {
    window: window ?? undefined,
    prices: prices.map((each) => (Array.isArray(each) ? { rates: each } : each)),
  };
}

/** A pattern is a name with an optional `*` at either end, or `/` and a regular expression, which is slow to compile. */
function matches(pattern: string, name: string): boolean {
  if (pattern.startsWith("/")) return new RegExp(pattern.slice(1)).test(name);
  // The spaces mark the ends of the name.
  return ` ${name} `.includes(` ${pattern} `.replace(" *", "").replace("* ", ""));
}

/** The names that the table spells out, for the checker. */
export function listedNames(): { name: string; isPrefix: boolean }[] {
  return Object.values(ROWS)
    .flatMap((rows) => rows.flatMap(([names]) => names.split(" ")))
    .filter((pattern) => !pattern.startsWith("/"))
    .map((pattern) => ({ name: pattern.replaceAll("*", ""), isPrefix: pattern.endsWith("*") }));
}

export function dollarsFor(prices: readonly Price[], tokens: Tokens, when: Date): number {
  const price = prices.findLast((each) => applies(each, when)) ?? prices[0];
  const { rates = [] } = price?.above?.findLast((tier) => tokens.input > tier.tokens) ?? price ?? {};
  const { input, output, cacheRead = 0, cacheWrite = 0, hourCacheWrite = 0, image = 0 } = tokens;
  const atInputRate = Math.max(0, input - cacheRead - cacheWrite) + 2 * hourCacheWrite;
  const counts = [atInputRate, output - image, cacheRead, cacheWrite - hourCacheWrite, image];
  const rateOf = (kind: number): number => rates[kind] ?? rates[kind === 4 ? 1 : 0] ?? 0;
  return counts.reduce((total, count, kind) => total + count * rateOf(kind), 0) / 1e6;
}

function applies({ from, hours }: Price, when: Date): boolean {
  if (!hours) return from === undefined || when.toISOString() >= from;
  const [start = "", end = ""] = hours;
  const time = when.toISOString().slice(11, 19);
  return start < end ? time >= start && time < end : time >= start || time < end;
}
