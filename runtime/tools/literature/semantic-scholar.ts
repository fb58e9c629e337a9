import * as z from "zod/mini";
import type { Caller } from "../net/http.js";
import { askJson, type Service } from "../net/service.js";
import { paged, type Paper } from "./paper.js";

const SEMANTIC_SCHOLAR: Service = {
  name: "Semantic Scholar",
  urlVariable: "S2_API_URL",
  defaultUrl: "https://api.semanticscholar.org/graph/v1",
  pace: { intervalMs: 1050, concurrency: 1 },
  key: { variable: "S2_API_KEY", header: "x-api-key" },
};
const PAGE_SIZE = 100;

const PAPER = z.object({
  title: z.nullish(z.string()),
  abstract: z.nullish(z.string()),
  authors: z.array(z.object({ name: z.nullish(z.string()) })),
  venue: z.nullish(z.string()),
  year: z.nullish(z.number()),
  citationCount: z.nullish(z.number()),
  url: z.nullish(z.string()),
});
// With no match there is no `data`.
const PAGE = z.object({ total: z.number(), next: z.nullish(z.number()), data: z.optional(z.array(PAPER)) });

export function searchSemanticScholar(text: string, limit: number, caller: Caller): Promise<Paper[]> {
  return paged(limit, 0, async (offset) => {
    const query = {
      // A hyphenated term matches nothing there.
      query: text.replaceAll("-", " "),
      offset,
      limit: Math.min(limit - offset, PAGE_SIZE),
      fields: Object.keys(PAPER.shape).join(","),
    };
    const page = await askJson(SEMANTIC_SCHOLAR, { path: "/paper/search", query }, PAGE, caller);
    return { papers: page.data?.map(paperOf) ?? [], next: page.next };
  });
}

function paperOf(paper: z.infer<typeof PAPER>): Paper {
  return {
    title: paper.title ?? "",
    abstract: paper.abstract ?? "",
    authors: paper.authors.flatMap(({ name }) => name ?? []),
    venue: paper.venue ?? "",
    year: paper.year ?? null,
    citationCount: paper.citationCount ?? null,
    url: paper.url ?? "",
  };
}
