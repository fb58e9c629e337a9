import type { Passage } from "../../core/index.js";
import { rankByBm25, type Hit } from "../bm25.js";
import { termIdsOf, type IndexedPassage } from "./passage-index.js";

const WEIGHT_OF_WORDS = 0.5;
/** Words that make a question, and say nothing about its subject. */
const QUESTION_TERMS = termIdsOf(
  "i you me my your we us do does did can could would have has what how when where which who why please",
);

/**
 * The best passages for a query. Without its vector, those are the ones that share words with it. With one, nearness
 * in meaning counts too, since words alone miss a synonym and meaning alone misses a name or a code.
 */
export function bestPassages(
  passages: readonly IndexedPassage[],
  query: string,
  count: number,
  vector?: Float32Array,
): Passage[] {
  const sought = termIdsOf(query).filter((term) => !QUESTION_TERMS.includes(term));
  const terms = passages.map((passage) => passage.terms);
  const byWords = rankByBm25(terms, [...sought]);
  const best = new Map<string, Passage>();
  for (const { id } of vector ? withNearness(byWords, nearness(passages, vector)) : byWords) {
    const { source = "", text = "" } = passages[id] ?? {};
    // Copies of one text would crowd out the others.
    if (!best.has(text)) best.set(text, { source, text });
    if (best.size === count) break;
  }
  return [...best.values()];
}

export function dot(left: Float32Array, right: Float32Array): number {
  let sum = 0;
  for (let index = 0; index < left.length; index += 1) sum += (left[index] ?? 0) * (right[index] ?? 0);
  return sum;
}

function nearness(passages: readonly IndexedPassage[], sought: Float32Array): number[] {
  return passages.map(({ vector = sought }) => {
    if (vector.length === sought.length) return dot(vector, sought);
    throw new Error("the embedding server has changed its model since the index was made: remove the index");
  });
}

/** Adds the two scores, each scaled to end at 1. */
function withNearness(byWords: readonly Hit[], near: readonly number[]): Hit[] {
  const least = near.reduce((one, other) => Math.min(one, other));
  const range = near.reduce((one, other) => Math.max(one, other)) - least || 1;
  const most = byWords[0]?.score ?? 1;
  const scaled = new Map(byWords.map(({ id, score }) => [id, score / most]));
  return near
    .map((score, id) => ({ id, score: (score - least) / range + WEIGHT_OF_WORDS * (scaled.get(id) ?? 0) }))
    .toSorted((one, other) => other.score - one.score);
}
