import { stemmer } from "stemmer";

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

export interface Weighting {
  readonly method: keyof typeof METHODS;
  readonly k1: number;
  readonly b: number;
}

export interface Hit {
  /** The position of the document. */
  readonly id: number;
  readonly score: number;
}

export const USUAL_WEIGHTING: Weighting = { method: "lucene", k1: 0.9, b: 0.4 };

/**
 * The documents that have any of the terms sought, best first. Each is given as its terms. A scan takes about 10 ms for
 * a million terms, and leaves no inverted index to keep up to date.
 */
export function rankByBm25<T>(
  documents: readonly ArrayLike<T>[],
  sought: readonly T[],
  { method, k1, b }: Weighting = USUAL_WEIGHTING,
): Hit[] {
  const postings = postingsOf(documents, sought);
  const known = sought.flatMap((term) => postings.get(term) ?? []).filter(({ size }) => size > 0);
  const n = documents.length;
  const meanLength = documents.reduce((sum, { length }) => sum + length, 0) / n;
  return [...new Set(known.flatMap((counts) => [...counts.keys()]))]
    .map((id) => {
      const norm = 1 - b + (b * (documents[id]?.length ?? 0)) / meanLength;
      const weights = known.map((counts) =>
        METHODS[method]({ tf: counts.get(id) ?? 0, df: counts.size, n, k1, norm }),
      );
      return { id, score: weights.reduce((sum, weight) => sum + weight, 0) };
    })
    .toSorted((one, other) => other.score - one.score || one.id - other.id);
}

/** For each term, how often each document has it. */
function postingsOf<T>(
  documents: readonly ArrayLike<T>[],
  sought: readonly T[],
): ReadonlyMap<T | undefined, Map<number, number>> {
  const postings = new Map<T | undefined, Map<number, number>>(sought.map((term) => [term, new Map()]));
  for (const [id, terms] of documents.entries())
    for (let index = 0; index < terms.length; index += 1) {
      const counts = postings.get(terms[index]);
      counts?.set(id, (counts.get(id) ?? 0) + 1);
    }
  return postings;
}

/** Chinese and Japanese have no spaces, so each of their characters is a term. */
export function termsOf(text: string): string[] {
  const spaced = text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu, " $& ");
  return (spaced.match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).filter((word) => !STOP_WORDS.has(word)).map(stemmer);
}
