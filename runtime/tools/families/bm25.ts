import { stemmer } from "stemmer";
import * as z from "zod/mini";
import type { Family } from "../define.js";
import { requireBetween } from "../ranges.js";

interface Term {
  /** How often it is in the document. */
  readonly tf: number;
  /** How many of the `n` documents have it. */
  readonly df: number;
  readonly n: number;
  readonly k1: number;
  /** The document's length against the mean, damped by `b`. */
  readonly norm: number;
}

const DELTA = 0.5;
/** The variants that Kamphuis et al. compare in "Which BM25 do you mean?" (2020). */
const METHODS = {
  lucene: ({ tf, df, n, k1, norm }) => (Math.log(1 + (n - df + 0.5) / (df + 0.5)) * tf) / (tf + k1 * norm),
  robertson: ({ tf, df, n, k1, norm }) =>
    (Math.max(0, Math.log((n - df + 0.5) / (df + 0.5))) * tf) / (tf + k1 * norm),
  atire: ({ tf, df, n, k1, norm }) => (Math.log(n / df) * tf * (k1 + 1)) / (tf + k1 * norm),
  bm25l: ({ tf, df, n, k1, norm }) =>
    (Math.log((n + 1) / (df + 0.5)) * (k1 + 1) * (tf / norm + DELTA)) / (k1 + tf / norm + DELTA),
  "bm25+": ({ tf, df, n, k1, norm }) => Math.log((n + 1) / df) * ((tf * (k1 + 1)) / (tf + k1 * norm) + DELTA),
} satisfies Record<string, (term: Term) => number>;

const STOP_WORDS = new Set(
  "a an and are as at be but by for if in into is it no not of on or such that the their then there these they this to was will with".split(
    " ",
  ),
);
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
    run({ collection, documents, method = "lucene", k1 = 0.9, b = 0.4 }, { workspace }) {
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
      return {
        queries: queries.map((query) => ({ query, results: ranked(index, termsOf(query)).slice(0, k) })),
      };
    },
  },
};

/** The documents that have any of the terms, best first. */
function ranked(
  { method, k1, b, documents }: z.infer<typeof INDEX>,
  sought: readonly string[],
): { id: number; text: string; score: number }[] {
  const n = documents.length;
  const meanLength = documents.reduce((sum, { terms }) => sum + terms.length, 0) / n;
  const known = sought
    .map((term) => ({ term, df: documents.filter(({ terms }) => terms.includes(term)).length }))
    .filter(({ df }) => df > 0);
  return documents
    .flatMap(({ text, terms }, id) => {
      const norm = 1 - b + (b * terms.length) / meanLength;
      const counts = known.map(({ term, df }) => ({
        tf: terms.filter((each) => each === term).length,
        df,
        n,
        k1,
        norm,
      }));
      if (counts.every(({ tf }) => tf === 0)) return [];
      return { id, text, score: counts.reduce((sum, term) => sum + METHODS[method](term), 0) };
    })
    .toSorted((one, other) => other.score - one.score);
}

/** Chinese and Japanese have no spaces, so each of their characters is a term. */
function termsOf(text: string): string[] {
  const spaced = text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu, " $& ");
  return (spaced.match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).filter((word) => !STOP_WORDS.has(word)).map(stemmer);
}

function folderOf(collection: string): string {
  if (!/^[\p{L}\p{N}_][^/\\]*$/u.test(collection))
    throw new Error(
      `a collection's name starts with a letter or a digit and has no slash, unlike "${collection}"`,
    );
  return `bm25/${collection}`;
}
