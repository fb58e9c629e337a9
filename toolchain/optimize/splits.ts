import { identityOf, obtain, type ValueMap } from "../../runtime/core/index.js";
import { counted } from "../../runtime/hosts/display.js";
import { UsageError } from "../../runtime/hosts/exit.js";
import { shortHash } from "../../runtime/journal/hash.js";
import type { DataItem } from "../eval/data/index.js";
import { keyOfInputs, shownIn } from "../eval/data/overlap.js";
import { FEWEST_ITEMS } from "../eval/report/paired.js";
import { sum } from "../eval/report/statistics.js";
import type { OptimizeFlags } from "./flags.js";

const NAMES = ["test", "validation", "train"] as const;
type Name = (typeof NAMES)[number];

/** Candidates are made from `train` and chosen on `validation`. The search never sees `test`. */
export type Splits = Readonly<Record<Name, readonly DataItem[]>>;

/** More items than `most` would cost much and tell little. A file that the user names is taken whole. */
const SIZES: Readonly<Record<Name, { share: number; fewest: number; most: number }>> = {
  test: { share: 4, fewest: FEWEST_ITEMS, most: 400 },
  validation: { share: 3, fewest: 3, most: 100 },
  train: { share: 3, fewest: 3, most: 100 },
};

/**
 * Rows with the same inputs count once, in the split that is named first above. The order of the rows has no effect.
 * A row that is among the workflow's `examples`, as after `--write`, is not judged on, since the prompt has its answer.
 */
export function split(
  items: readonly DataItem[],
  flags: OptimizeFlags,
  examples: readonly ValueMap[] = [],
): Splits {
  const { seed = 0 } = flags;
  const paths: Partial<Record<Name, string>> = { test: flags.test, validation: flags.validation };
  const seen = new Set<string>();
  const distinct = (isWanted: (item: DataItem) => boolean): DataItem[] =>
    stratified(
      items.filter((item) => isWanted(item) && seen.size < seen.add(keyOfInputs(item.inputs)).size),
      seed,
    );
  const splits: Record<Name, DataItem[]> = { test: [], validation: [], train: [] };
  for (const name of NAMES) splits[name] = distinct(({ path }) => path === paths[name]);
  const rest = distinct(() => true);
  const open = NAMES.filter((name) => paths[name] === undefined);
  for (const [index, name] of open.entries()) {
    const share = SIZES[name].share / sum(open.slice(index).map((each) => SIZES[each].share));
    splits[name] = rest.splice(0, Math.min(SIZES[name].most, Math.round(rest.length * share)));
  }
  const shown = shownIn(examples, [...Object.values(splits).flat(), ...rest]);
  for (const name of ["test", "validation"] as const)
    splits[name] = splits[name].filter((item) => !shown.has(item));
  const short = NAMES.find((name) => splits[name].length < SIZES[name].fewest);
  if (short)
    throw new UsageError(
      `the data has ${counted(seen.size, "row")} with distinct inputs, which leaves ${splits[short].length} for the ${short} split. It needs at least ${SIZES[short].fewest}`,
    );
  return splits;
}

/** From 0 to 1, and the same for the same arguments. */
export function chance(seed: number, key: string): number {
  return Buffer.from(shortHash(`${seed} ${key}`), "base64url").readUInt32BE() / 2 ** 32;
}

/** Shuffles the items so that any stretch of them has each expected answer about as often as the whole has. */
function stratified(items: readonly DataItem[], seed: number): DataItem[] {
  const classes = new Map<string, { item: DataItem; order: number }[]>();
  for (const item of items)
    obtain(classes, identityOf(item.scorer.expected ?? null), () => []).push({
      item,
      order: chance(seed, keyOfInputs(item.inputs)),
    });
  return [...classes]
    .flatMap(([label, members]) =>
      members
        .toSorted((a, b) => a.order - b.order)
        .map(({ item }, rank) => ({ item, order: (rank + chance(seed, label)) / members.length })),
    )
    .toSorted((a, b) => a.order - b.order)
    .map(({ item }) => item);
}
