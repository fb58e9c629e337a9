import * as z from "zod/mini";
import type { Caller } from "../net/http.js";
import { askJson, unlessMissing, type Service } from "../net/service.js";
import { doiPath } from "./doi.js";
import { paged, plainText, type Paper } from "./paper.js";

const OPENALEX: Service = {
  name: "OpenAlex",
  urlVariable: "OPENALEX_API_URL",
  defaultUrl: "https://api.openalex.org",
  pace: { intervalMs: 100, concurrency: 4 },
  key: { variable: "OPENALEX_API_KEY", parameter: "api_key" },
  throttlesWith: [403],
  keylessLimit: "it allows about 100 searches a day",
};
const PAGE_SIZE = 100;

const NAMED = z.nullish(z.object({ display_name: z.nullish(z.string()) }));
const WORK = z.object({
  id: z.string(),
  doi: z.nullish(z.string()),
  title: z.nullish(z.string()),
  publication_year: z.nullish(z.number()),
  cited_by_count: z.nullish(z.number()),
  authorships: z.array(z.object({ author: NAMED })),
  primary_location: z.nullish(z.object({ source: NAMED })),
  abstract_inverted_index: z.nullish(z.record(z.string(), z.array(z.number()))),
});
const PAGE = z.object({ meta: z.object({ count: z.number() }), results: z.array(WORK) });
const select = Object.keys(WORK.shape).join(",");

export function searchOpenAlex(text: string, limit: number, caller: Caller): Promise<Paper[]> {
  const size = Math.min(limit, PAGE_SIZE);
  return paged(limit, 1, async (page) => {
    // A question mark or a star would be taken for a wildcard.
    const query = { search: text.replace(/[?*]/g, " ").trim(), per_page: size, page, select };
    const { meta, results } = await askJson(OPENALEX, { path: "/works", query }, PAGE, caller);
    return { papers: results.map(paperOf), next: page * size < meta.count ? page + 1 : undefined };
  });
}

export function openAlexPaper(doi: string, caller: Caller): Promise<Paper | undefined> {
  const request = { path: `/works/doi:${doiPath(doi)}`, query: { select } };
  return askJson(OPENALEX, request, WORK, caller).then(paperOf, unlessMissing);
}

function paperOf(work: z.infer<typeof WORK>): Paper {
  const words = Object.entries(work.abstract_inverted_index ?? {})
    .flatMap(([word, places]) => places.map((place) => ({ word, place })))
    .toSorted((one, other) => one.place - other.place);
  return {
    title: plainText(work.title ?? ""),
    abstract: words.map(({ word }) => word).join(" "),
    authors: work.authorships.flatMap(({ author }) => author?.display_name ?? []),
    venue: work.primary_location?.source?.display_name ?? "",
    year: work.publication_year ?? null,
    citationCount: work.cited_by_count ?? null,
    url: work.doi ?? work.id,
  };
}
