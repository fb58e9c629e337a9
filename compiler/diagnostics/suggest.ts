import { distance } from "fastest-levenshtein";
import type { Details } from "./diagnostic.js";

const MAX_CHOICES_LISTED = 12;

/** The candidate that a name is most likely a misspelling of, if any is close. */
export function nearest<Name extends string>(name: string, candidates: Iterable<Name>): Name | undefined {
  const written = name.toLowerCase();
  let best: Name | undefined;
  let bestDistance = Math.min(3, Math.floor(name.length / 3)) + 1;
  for (const candidate of candidates) {
    if (candidate === name || Math.abs(candidate.length - name.length) >= bestDistance) continue;
    const wanted = candidate.toLowerCase();
    const edits = distance(written, wanted);
    const cost = edits === 2 && sortedLetters(written) === sortedLetters(wanted) ? 1 : edits;
    if (cost < bestDistance) [best, bestDistance] = [candidate, cost];
  }
  return best;
}

/** As `nearest`, for a name that is known to be wrong, where a looser match cannot cause a false positive. */
export function likeliest(name: string, candidates: Iterable<string>): string | undefined {
  const choices = [...candidates].filter((candidate) => candidate !== name);
  const written = singular(name);
  // Two swapped letters count as one edit, and a name of two letters may have one.
  const allowed = name.length < 2 ? 0 : name.length < 5 ? 1 : 2;
  const isClose = (candidate: string): boolean => {
    const wanted = singular(candidate);
    if (written.length < 5 && sortedLetters(name) === sortedLetters(candidate)) return true;
    return written[0] === wanted[0] && distance(written, wanted) <= Math.min(allowed, wanted.length / 2);
  };
  return nearestOrPlural(name, choices) ?? choices.find(isClose);
}

/** As `nearest`, or else its singular or plural. */
export function nearestOrPlural(name: string, choices: readonly string[]): string | undefined {
  return nearest(name, choices) ?? choices.find((each) => each !== name && singular(each) === singular(name));
}

const PLURALS: readonly (readonly [RegExp, string])[] = [
  [/ies$/, "y"],
  [/ves$/, "f"],
  [/ices$/, "ex"],
  [/children$/, "child"],
  [/people$/, "person"],
  [/criteria$/, "criterion"],
  [/(?<=..)(es|is|s|e)$/, ""],
];

/** A form that a noun and its plural share, even a wrongly made one. */
function singular(name: string): string {
  const word = name.toLowerCase().replace(/[-_]/g, "");
  const rule = PLURALS.find(([ending]) => ending.test(word));
  return rule ? word.replace(...rule) : word;
}

/** Help for a name that does not exist: the closest name, or else the valid choices. */
export function suggest(name: string, candidates: Iterable<string>): Details {
  const choices = [...candidates];
  const replacement = likeliest(name, choices);
  if (replacement !== undefined) return didYouMean(replacement);
  if (choices.length === 0) return {};
  const closest =
    choices.length > MAX_CHOICES_LISTED * 2
      ? choices.toSorted((a, b) => distance(name, a) - distance(name, b)).slice(0, MAX_CHOICES_LISTED)
      : choices;
  return {
    help: `${closest.length < choices.length ? "Some of the choices" : "The choices"} here: ${quoteAll(closest)}.`,
  };
}

export function didYouMean(replacement: string): Details {
  return { help: `Did you mean \`${replacement}\`?`, replacement };
}

export function quoteAll(names: readonly string[]): string {
  return names.map((name) => `\`${name}\``).join(", ");
}

function sortedLetters(word: string): string {
  return Array.from(word).toSorted().join("");
}
