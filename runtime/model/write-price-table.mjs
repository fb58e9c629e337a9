// `npm run prices`: writes price-table.json from @pydantic/genai-prices, which at a megabyte is too big for a bundle.

import { writeFileSync } from "node:fs";
import { findProvider } from "@pydantic/genai-prices";

const PROVIDERS = ["openai", "anthropic", "google", "deepseek", "mistral", "cohere"];
const KINDS = ["input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "output_image_mtok"];
/** Models that neither hold a conversation nor embed text, or that the provider sells only through another API. */
const UNREACHABLE =
  /tts|transcribe|realtime|live|ocr|moderation|whisper|gpt-image|davinci|curie|babbage|^ada$/;

/** A row's names, as `matches` in prices.ts reads them. */
function namesOf(match) {
  if (match.or) {
    const isCovered = ({ equals }) =>
      match.or.some(({ starts_with: start }) => start && equals?.startsWith(start));
    return match.or.filter((each) => !isCovered(each)).flatMap(namesOf);
  }
  const { equals, starts_with: start, ends_with: end, contains } = match;
  if (match.and || match.regex) return [`/${regexOf(match)}`];
  return [(equals ?? (start ? `${start}*` : end ? `*${end}` : `*${contains}*`)).toLowerCase()];
}

function regexOf({ and, regex, starts_with: start }) {
  if (and) return `^${and.map((each) => `(?=.*(?:${regexOf(each)}))`).join("")}`;
  return regex ?? `^${start.toLowerCase().replaceAll(".", "\\.")}`;
}

function priceOf({ prices, constraint }) {
  const ratesAbove = (tokens) => {
    const rates = KINDS.map((kind) => {
      const rate = prices[kind];
      return rate?.tiers ? (rate.tiers.findLast(({ start }) => start <= tokens)?.price ?? rate.base) : rate;
    });
    rates[1] ??= 0;
    return rates.slice(0, rates.findLastIndex((rate) => rate !== undefined) + 1);
  };
  const starts = new Set(KINDS.flatMap((kind) => prices[kind]?.tiers?.map(({ start }) => start) ?? []));
  const above = [...starts]
    .toSorted((a, b) => a - b)
    .map((tokens) => ({ tokens, rates: ratesAbove(tokens) }));
  if (above.length === 0 && !constraint) return ratesAbove(-1);
  return {
    rates: ratesAbove(-1),
    above: above.length > 0 ? above : undefined,
    from: constraint?.start_date,
    hours:
      constraint?.start_time && [constraint.start_time, constraint.end_time].map((time) => time.slice(0, 8)),
  };
}

const listingsOf = (providerId) =>
  findProvider({ providerId })
    .models.filter(({ id }) => !UNREACHABLE.test(id) && (providerId !== "google" || !id.startsWith("claude")))
    .map(({ match, context_window: window, prices }) => [
      namesOf(match).join(" "),
      window,
      ...(Array.isArray(prices) ? prices : [{ prices }]).map(priceOf),
    ]);

// One model a line, so that an update reads well as a diff.
const sections = PROVIDERS.map(
  (id) =>
    `"${id}": [\n${listingsOf(id)
      .map((listing) => JSON.stringify(listing))
      .join(",\n")}\n]`,
);
const source =
  "Written by `npm run prices` from @pydantic/genai-prices (MIT licence, Pydantic Services Inc.)";
writeFileSync(
  process.argv[2] ?? new URL("price-table.json", import.meta.url),
  `{"source": "${source}", "providers": {\n${sections.join(",\n")}\n}}\n`,
);
