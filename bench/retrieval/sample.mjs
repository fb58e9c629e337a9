// The documents, and the queries with the package that answers each.

import assert from "node:assert/strict";
import { samplePackages } from "./packages.mjs";
import { QUESTIONS } from "./questions.mjs";

const [FEWEST, MOST] = [100, 10_000];
/** Places in the whole sample. The ranking's weight was chosen on the second range and the questions, and never on the first. */
const [HELD_OUT, TUNING] = [
  [0, 500],
  [500, 800],
];

/** A smaller sample has the start of each range, so no query changes sides. */
export function sampleOf(count) {
  assert.ok(count >= FEWEST && count <= MOST, `--documents takes ${FEWEST} to ${MOST}`);
  const all = samplePackages(MOST);
  const [heldOut, tuning] = [HELD_OUT, TUNING].map(([start, end]) =>
    all.slice(start, start + Math.ceil(((end - start) * count) / MOST)),
  );
  const asked = all.filter(({ name }) => Object.hasOwn(QUESTIONS, name));
  assert.equal(
    new Set(asked.map(({ name }) => name)).size,
    Object.keys(QUESTIONS).length,
    "A question's package has left the sample",
  );
  const summariesOf = (some) => some.map(({ name, summary }) => [name, summary]);
  return {
    packages: [...new Set([...heldOut, ...tuning, ...asked, ...all])].slice(0, count),
    queries: {
      "Held-out summaries": summariesOf(heldOut),
      "Tuning summaries": summariesOf(tuning),
      "Tuning questions": Object.entries(QUESTIONS),
    },
  };
}
