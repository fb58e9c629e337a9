import { EXPECTED } from "../../../compiler/3-ir/prompt.js";
import {
  asText,
  estimateTextTokens,
  identityOf,
  isList,
  isMap,
  type Value,
  type ValueMap,
} from "../../../runtime/core/index.js";
import { sum } from "../../eval/report/statistics.js";
import { chance } from "../splits.js";

export interface Example {
  /** The id of the training item that it comes from. */
  readonly item: string;
  readonly row: ValueMap;
  /** The last candidate to run that item got it wrong. */
  readonly isMistake: boolean;
}

export interface Selection {
  readonly count: number;
  /** Among examples that are equally good for the balance of labels. `typical` ones have words that many inputs have. */
  readonly prefers: "typical" | "mistakes" | "any";
  readonly seed: number;
  readonly maxTokens: number;
  /** Of the instruction, which each example repeats. */
  readonly tokensEach: number;
}

/** Longer text is a sentence, and no label. */
const MAX_LABEL_LENGTH = 40;

/**
 * Chooses greedily, so that each label is shown before any is shown again. A model follows the last examples most, so
 * the first to be chosen come last.
 */
export function select(
  pool: readonly Example[],
  { count, prefers, seed, maxTokens, tokensEach }: Selection,
): Example[] {
  let left = pool.map((example) => {
    const { [EXPECTED]: reply = null, ...inputs } = example.row;
    const text = identityOf(example.row);
    return {
      example,
      labels: labelsIn(reply, ""),
      words: new Set(
        asText(Object.values(inputs))
          .toLowerCase()
          .match(/[\p{L}\p{N}]+/gu),
      ),
      tokens: tokensEach + estimateTextTokens(text),
      order: chance(seed, text),
    };
  });
  const frequencies = new Map<string, number>();
  for (const { words } of left)
    for (const word of words) frequencies.set(word, (frequencies.get(word) ?? 0) + 1);
  const [shown, covered] = [new Map<string, number>(), new Set<string>()];
  const chosen: Example[] = [];
  for (let room = maxTokens; chosen.length < count;) {
    const ranked = left
      .filter(({ tokens }) => tokens <= room)
      .map((each) => {
        const { example, labels, words } = each;
        const balance = sum(labels.map((label) => shown.get(label) ?? 0)) / Math.max(1, labels.length);
        const shared = [...words].map((word) =>
          covered.has(word) ? 0 : Math.log(frequencies.get(word) ?? 1),
        );
        const merits = {
          typical: sum(shared) / Math.sqrt(words.size || 1),
          mistakes: Number(example.isMistake),
          any: 0,
        };
        return { each, balance, merit: merits[prefers] };
      })
      .toSorted((a, b) => a.balance - b.balance || b.merit - a.merit || a.each.order - b.each.order);
    const next = ranked[0]?.each;
    if (!next) break;
    chosen.push(next.example);
    room -= next.tokens;
    for (const label of next.labels) shown.set(label, (shown.get(label) ?? 0) + 1);
    for (const word of next.words) covered.add(word);
    left = left.filter((each) => each !== next);
  }
  return chosen.toReversed();
}

function labelsIn(value: Value, path: string): string[] {
  if (isList(value)) return value.length > 0 ? value.flatMap((item) => labelsIn(item, path)) : [`${path}=[]`];
  if (isMap(value)) return Object.entries(value).flatMap(([key, inner]) => labelsIn(inner, `${path}.${key}`));
  const text = asText(value).trim();
  return text.length > MAX_LABEL_LENGTH ? [] : [`${path}=${text}`];
}
