import { isDeepStrictEqual } from "node:util";
import { obtain, toJson, withoutTry } from "../../../runtime/core/index.js";
import { byPosition } from "../../../runtime/hosts/run/positions.js";
import { addEntry, keyOf, NO_SPEND, type History, type Spend } from "../../../runtime/journal/index.js";
import type { Difference } from "./protocol.js";
import { resultOf } from "./steps.js";

interface Digest {
  readonly step: string;
  readonly name?: string;
  readonly requests: string[];
  readonly results: string[];
  spend: Spend;
  /** The same step of the other run. */
  other?: Digest;
}

/** Step by step. An edit changes ids, so steps are paired by their requests, and those that are left by where they stand. */
export function compare(before: History, after: History): Difference[] {
  const [old, fresh] = [digestsOf(before), digestsOf(after)];
  const pairBy = (keyOf: (digest: Digest, anchor: string) => unknown[]): void => {
    const [waiting, wanted] = [
      unpaired(old, keyOf, ({ step }) => step),
      unpaired(fresh, keyOf, ({ other }) => other!.step),
    ];
    for (const [key, digests] of wanted)
      for (const [index, other] of (waiting.get(key) ?? []).slice(0, digests.length).entries())
        [digests[index]!.other, other.other] = [other, digests[index]];
  };
  pairBy(({ requests, name, step }) => [requests[0], name, iterationOf(step)]);
  pairBy(({ requests }) => [requests[0]]);
  pairBy(({ name, step }, anchor) => [anchor, name, iterationOf(step)]);

  // A step that is gone is listed after the one that it followed.
  const removed = unpaired(
    old,
    (_, anchor) => [anchor],
    ({ step }) => step,
  );
  const removedAfter = (anchor?: string): Difference[] =>
    (removed.get(JSON.stringify([anchor])) ?? []).map((each) => differenceOf(each, undefined));
  return [
    ...removedAfter(""),
    ...fresh.flatMap((each) => [differenceOf(each.other, each), ...removedAfter(each.other?.step)]),
  ];
}

/** Groups the steps that have no pair. A step's anchor names the last step before it that has one. */
function unpaired(
  digests: readonly Digest[],
  keyOf: (digest: Digest, anchor: string) => unknown[],
  anchorOf: (paired: Digest) => string,
): Map<string, Digest[]> {
  const groups = new Map<string, Digest[]>();
  let anchor = "";
  for (const digest of digests)
    if (digest.other) anchor = anchorOf(digest);
    else obtain(groups, JSON.stringify(keyOf(digest, anchor)), () => []).push(digest);
  return groups;
}

/** The part of an id that an inserted step leaves as it is: `7` of `2.7.1`, and `then` of `3.then.1`. */
function iterationOf(step: string): string {
  return step.split(".").slice(1, -1).join(".");
}

function differenceOf(before: Digest | undefined, after: Digest | undefined): Difference {
  const [was, is] = [before, after].map((each) => each && { step: each.step, spend: each.spend });
  const id = after?.step ?? `-${before?.step}`;
  return { id, name: (after ?? before)?.name, change: changeOf(before, after), before: was, after: is };
}

function changeOf(before: Digest | undefined, after: Digest | undefined): Difference["change"] {
  if (!before) return "added";
  if (!after) return "removed";
  // Later requests follow from the first one's reply.
  if (before.requests[0] !== after.requests[0]) return "request";
  return isDeepStrictEqual([before.requests, before.results], [after.requests, after.results])
    ? "same"
    : "result";
}

/** In the program's order. */
function digestsOf({ effects }: History): Digest[] {
  const digests = new Map<string, Digest>();
  for (const entry of [...effects.values()].toSorted((a, b) => byPosition(keyOf(a), keyOf(b)))) {
    if (entry.kind === "toolbox" || entry.kind === "now") continue;
    const step = withoutTry(entry.step);
    const digest = obtain(digests, step, () => ({
      step,
      name: entry.name,
      requests: [],
      results: [],
      spend: NO_SPEND,
    }));
    // The hash of a failure has the id of its step.
    digest.requests.push(entry.kind === "failure" ? (entry.unfinished[0]?.hash ?? entry.result) : entry.hash);
    digest.results.push(entry.kind === "failure" ? entry.result : toJson(resultOf(entry) ?? null));
    digest.spend = addEntry(digest.spend, entry);
  }
  return [...digests.values()];
}
