/** Compares one arm with a baseline, item by item. */

import { obtain, toJson, type Value } from "../../../runtime/core/index.js";
import { scoreAgain } from "../evaluation.js";
import { comparePaired, gapBetween, type Paired } from "../report/paired.js";
import type { ItemReport, Report } from "../report/report.js";
import type { Setting } from "../setting.js";
import type { Baseline } from "./baseline.js";

type Earlier = Baseline["items"][number];

export interface Change {
  readonly id: string;
  readonly before: number;
  readonly after: number;
}

export interface Comparison {
  readonly compared: number;
  /** How many of those had a score to lose. */
  readonly couldBreak: number;
  /** Absent if no item was compared. */
  readonly test?: Paired;
  /** The largest change comes first. */
  readonly broke: readonly Change[];
  readonly mended: readonly Change[];
  /** The rest are ids. These were compared, but the scorer now gives their earlier result another score. */
  readonly rescored: readonly string[];
  readonly added: readonly string[];
  readonly removed: readonly string[];
  /** The baseline has no score for them, or only that of another judge, command or form of result. */
  readonly unscored: readonly string[];
}

export async function compareWithBaseline(
  setting: Setting,
  report: Report,
  arm: number,
  baseline: Baseline,
): Promise<Comparison> {
  const own = setting.arms[arm];
  const { mode, model } = own ?? {};
  const ofMode = baseline.arms.filter((each) => each.mode === mode);
  // Another model is one of the changes that a gate is for.
  const counterpart = ofMode.find((each) => each.model === model) ?? ofMode[0];
  const earlierArm = baseline.arms.findIndex((each) => each === counterpart);
  const partners = partnersOf(report.items, baseline.items);

  const pairs: (Change & { readonly reported: number })[] = [];
  for (const [index, item] of report.items.entries()) {
    const earlier = partners.get(item);
    const given = setting.data.items[index];
    if (!earlier || !own || !given) continue;
    const { status, score = 0, result = null } = earlier.trials[earlierArm] ?? {};
    // A failure would count as mended, and so hide an item that broke.
    if (status !== "scored") continue;
    const isSameScorer = item.scorerHash !== undefined && item.scorerHash === earlier.scorerHash;
    const before = isSameScorer ? score : await scoreAgain(setting, own, given, result);
    if (before !== undefined)
      pairs.push({ id: item.id, reported: score, before, after: item.trials[arm]?.score ?? 0 });
  }
  // So would results of another form, as when a field has been renamed.
  const lowered = pairs.filter(({ before, reported }) => gapBetween(before, reported) < 0);
  const isOutdated = lowered.length * 2 > pairs.filter(({ reported }) => reported > 0).length;
  const compared = isOutdated ? [] : pairs;
  const ids = new Set(compared.map(({ id }) => id));
  const changes = compared.map(({ id, before, after }): Change => ({ id, before, after }));

  const moved = (sign: number): Change[] =>
    changes
      .filter(({ before, after }) => Math.sign(gapBetween(after, before)) === sign)
      .toSorted((a, b) => Math.abs(b.after - b.before) - Math.abs(a.after - a.before));
  const [now, then] = [changes.map(({ after }) => after), changes.map(({ before }) => before)];
  const taken = new Set(partners.values());
  return {
    compared: changes.length,
    couldBreak: then.filter((score) => score > 0).length,
    test: changes.length > 0 ? comparePaired(now, then) : undefined,
    broke: moved(-1),
    mended: moved(1),
    rescored: compared
      .filter(({ before, reported }) => gapBetween(before, reported) !== 0)
      .map(({ id }) => id),
    added: report.items.filter((item) => !partners.has(item)).map(({ id }) => id),
    removed: baseline.items.filter((item) => !taken.has(item)).map(({ id }) => id),
    unscored: report.items.filter((item) => partners.has(item) && !ids.has(item.id)).map(({ id }) => id),
  };
}

type Named = Pick<ItemReport, "id" | "inputsHash" | "expected">;

/** An id may be only a row's number, so it never pairs two items alone. The first of these that two items share does. */
const IDENTITIES: readonly ((item: Named) => Value | undefined)[] = [
  ({ id, inputsHash }) => inputsHash && [id, inputsHash],
  ({ inputsHash }) => inputsHash,
  ({ id, expected = null }) => [id, expected],
];

function partnersOf(items: readonly ItemReport[], earlier: readonly Earlier[]): Map<ItemReport, Earlier> {
  const partners = new Map<ItemReport, Earlier>();
  for (const identityOf of IDENTITIES) {
    const keyOf = (item: Named): string => toJson(identityOf(item) ?? null, { sortKeys: true });
    const taken = new Set(partners.values());
    const free = new Map<string, Earlier[]>();
    for (const item of earlier) if (!taken.has(item)) obtain(free, keyOf(item), () => []).push(item);
    for (const item of items) {
      const partner = partners.get(item) ?? free.get(keyOf(item))?.shift();
      if (partner) partners.set(item, partner);
    }
  }
  return partners;
}
