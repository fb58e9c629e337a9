import * as z from "zod/mini";
import type { Need } from "../define.js";
import type { Caller } from "../net/http.js";
import { askJson, type Service } from "../net/service.js";

const FIRECRAWL: Service = {
  name: "Firecrawl",
  urlVariable: "FIRECRAWL_API_URL",
  defaultUrl: "https://api.firecrawl.dev",
  pace: { intervalMs: 0, concurrency: 4 },
  key: { variable: "FIRECRAWL_API_KEY", header: "authorization", prefix: "Bearer " },
};
const SEARXNG: Service = {
  name: "SearXNG",
  urlVariable: "SEARXNG_URL",
  pace: { intervalMs: 500, concurrency: 2 },
  refusalHint: "add json to search.formats in its settings.yml",
};
const SEARXNG_PAGES = 10;

const TEXT = z.nullish(z.string());
const FIRECRAWL_ANSWER = z.object({
  success: z.literal(true),
  data: z.object({
    web: z.optional(z.array(z.object({ url: z.string(), title: TEXT, description: TEXT, markdown: TEXT }))),
  }),
});
const SEARXNG_ANSWER = z.object({
  results: z.array(z.object({ url: z.string(), title: TEXT, content: TEXT })),
  unresponsive_engines: z.optional(z.array(z.array(z.unknown()))),
});

export interface Hit {
  readonly url: string;
  readonly title: string;
  readonly snippet: string;
  /** The whole page, where the engine has read it. */
  readonly markdown?: string;
}

export interface Search {
  readonly query: string;
  readonly limit: number;
  readonly wantsPages?: boolean;
  readonly isForPapers?: boolean;
}

export const SEARCH_ENGINE: Need = {
  label: "`FIRECRAWL_API_KEY` or `SEARXNG_URL`",
  check(context) {
    if (!usesFirecrawl(context) && !context.options.env["SEARXNG_URL"])
      throw new Error("neither FIRECRAWL_API_KEY nor SEARXNG_URL is set");
  },
};

export function usesFirecrawl({ options: { env } }: Caller): boolean {
  return Boolean(env["FIRECRAWL_API_KEY"] || env["FIRECRAWL_API_URL"]);
}

export function searchWeb(search: Search, caller: Caller): Promise<Hit[]> {
  if (search.query.trim() === "") throw new Error("the query is empty");
  return usesFirecrawl(caller) ? searchFirecrawl(search, caller) : searchSearxng(search, caller);
}

async function searchFirecrawl(
  { query, limit, wantsPages, isForPapers }: Search,
  caller: Caller,
): Promise<Hit[]> {
  const json = {
    query,
    limit,
    ...(isForPapers && { categories: [{ type: "research" }] }),
    ...(wantsPages && { scrapeOptions: { formats: ["markdown"], onlyMainContent: true } }),
  };
  const request = { path: "/v2/search", json, timeoutMs: 120_000 };
  const { data } = await askJson(FIRECRAWL, request, FIRECRAWL_ANSWER, caller);
  return (data.web ?? []).slice(0, limit).map(({ url, title, description, markdown }) => ({
    url,
    title: title ?? "",
    snippet: description ?? "",
    markdown: markdown || undefined,
  }));
}

async function searchSearxng({ query: q, limit, isForPapers }: Search, caller: Caller): Promise<Hit[]> {
  const hits = new Map<string, Hit>();
  for (let pageno = 1; pageno <= SEARXNG_PAGES && hits.size < limit; pageno++) {
    const query = { q, pageno, format: "json", categories: isForPapers ? "science" : undefined };
    const answer = await askJson(SEARXNG, { path: "/search", query }, SEARXNG_ANSWER, caller);
    const { results, unresponsive_engines: failed = [] } = answer;
    // It answers 200 even when every engine behind it has been throttled.
    if (hits.size + results.length === 0 && failed.length > 0)
      throw new Error(
        `SearXNG has no results because its engines failed: ${failed.map((each) => each.join(": ")).join(", ")}`,
      );
    const known = hits.size;
    for (const { url, title, content } of results)
      hits.set(url, { url, title: title ?? "", snippet: content ?? "" });
    if (hits.size === known) break;
  }
  return [...hits.values()].slice(0, limit);
}
