import * as z from "zod/mini";
import { rankByBm25, termsOf, USUAL_WEIGHTING } from "../bm25.js";
import type { Family } from "../define.js";
import { requireBetween } from "../ranges.js";

const INDEX = z.object({
  method: z.enum(["lucene", "robertson", "atire", "bm25l", "bm25+"]),
  k1: z.number(),
  b: z.number(),
  documents: z.array(z.object({ text: z.string(), terms: z.array(z.string()) })),
});

export const tools: Family = {
  bm25_index: {
    description: "Build a keyword index of texts, replacing any of the same name.",
    parameters: {
      collection: "A name for the index",
      method: "Default lucene",
      k1: "Default 0.9",
      b: "Default 0.4",
    },
    idempotent: true,
    run({ collection, documents, ...given }, { workspace }) {
      const { method = USUAL_WEIGHTING.method, k1 = USUAL_WEIGHTING.k1, b = USUAL_WEIGHTING.b } = given;
      if (documents.length === 0) throw new Error("there are no documents to index");
      requireBetween("k1", k1, 0.01, 100);
      requireBetween("b", b, 0, 1);
      const index = { method, k1, b, documents: documents.map((text) => ({ text, terms: termsOf(text) })) };
      workspace.write(`${folderOf(collection)}/index.json`, JSON.stringify(index));
      return {
        index_dir: workspace.resolve(folderOf(collection)),
        collection,
        num_documents: documents.length,
      };
    },
  },

  bm25_search: {
    description: "Search an index that bm25_index built. A result's id is its document's position, from 0.",
    parameters: { query: "One query on each line", k: "The most results for each query (default 10)" },
    run({ collection, query, k = 10 }, { workspace }) {
      requireBetween("k", k, 1, 10_000);
      const path = `${folderOf(collection)}/index.json`;
      if (!workspace.kindOf(path))
        throw new Error(`there is no collection ${collection}. Build it with bm25_index`);
      const index = INDEX.parse(JSON.parse(workspace.readText(path)));
      const queries = query.split("\n").flatMap((line) => line.trim() || []);
      const terms = index.documents.map((document) => document.terms);
      const resultsOf = (query: string): { id: number; text: string; score: number }[] =>
        rankByBm25(terms, termsOf(query), index)
          .slice(0, k)
          .map(({ id, score }) => ({ id, text: index.documents[id]?.text ?? "", score }));
      return { queries: queries.map((query) => ({ query, results: resultsOf(query) })) };
    },
  },
};

function folderOf(collection: string): string {
  if (!/^[\p{L}\p{N}_][^/\\]*$/u.test(collection))
    throw new Error(
      `a collection's name starts with a letter or a digit and has no slash, unlike "${collection}"`,
    );
  return `bm25/${collection}`;
}
