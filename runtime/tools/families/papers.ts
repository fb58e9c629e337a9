import type { Family } from "../define.js";
import { searchArxiv } from "../literature/arxiv.js";
import { findAbstract, findBibtex, type Reference } from "../literature/lookup.js";
import { searchOpenAlex } from "../literature/openalex.js";
import type { Paper } from "../literature/paper.js";
import { searchSemanticScholar } from "../literature/semantic-scholar.js";
import { requireBetween } from "../ranges.js";

const ENGINES = { openalex: searchOpenAlex, semanticscholar: searchSemanticScholar, arxiv: searchArxiv };
const REFERENCE = {
  url: "An arXiv or DOI link is best",
  title: "The exact title, used if the URL has neither",
};

export const tools: Family = {
  paper_search: {
    description: "Search scholarly papers, and get their titles, authors, abstracts and links.",
    parameters: {
      result_limit: "From 1 to 1000 (default 30)",
      engine: "Default openalex",
      s2_api_key: "Leave it out, unless you were given one",
    },
    async run({ query, result_limit = 30, engine = "openalex", s2_api_key }, { options, signal }) {
      if (!/[\p{L}\p{N}]/u.test(query)) throw new Error("the query has no words");
      requireBetween("result_limit", result_limit, 1, 1000);
      const env = s2_api_key ? { ...options.env, S2_API_KEY: s2_api_key } : options.env;
      const papers = await ENGINES[engine](query, result_limit, { options: { env }, signal });
      const formatted_string = papers.map(described).join("\n\n") || "No papers found.";
      return { papers, formatted_string, query, engine, num_results: papers.length };
    },
  },

  get_bibtex_from_url: {
    description: "Get the BibTeX entry of a paper.",
    parameters: REFERENCE,
    run: async (reference, call) => ({
      bibtex: (await findBibtex(reference, call)) ?? notFound("BibTeX entry", reference),
    }),
  },

  get_abstract_from_url: {
    description: "Get the abstract of a paper.",
    parameters: REFERENCE,
    run: async (reference, call) => ({
      abstract: (await findAbstract(reference, call)) ?? notFound("abstract", reference),
    }),
  },
};

function described({ title, authors, venue, year, citationCount, abstract }: Paper, index: number): string {
  const facts = [authors.join(", "), venue, year, citationCount !== null && `${citationCount} citations`];
  return [`${index + 1}. ${title}`, facts.filter(Boolean).join(". "), abstract].filter(Boolean).join("\n");
}

function notFound(what: string, { url, title }: Reference): never {
  throw new Error(`no ${what} was found for ${url} or for the exact title "${title}"`);
}
