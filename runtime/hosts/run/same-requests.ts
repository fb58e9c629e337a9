import { fitsPattern } from "../../core/index.js";
import type { Entry, Setup } from "../../journal/entries.js";
import type { History } from "../../journal/history.js";

/** Tells apart the steps of a changed program that make the same request, so that none takes another's result. */
export class SameRequests {
  private names: Set<string> | undefined;

  constructor(
    private readonly history: History,
    private readonly changed: Setup,
  ) {}

  /** Whether the entry is not that of the step with this name, or may not be. */
  isOfAnother(entry: Entry, name: string | undefined): boolean {
    const own = nameOf(entry);
    if (!globalThis.SPEXC_NO_QUESTIONS && isInDoubt(entry, name, this.history.setup, this.changed))
      return true;
    if (name === undefined || name === (own ?? name) || !("hash" in entry)) return false;
    // The step was not renamed if the journal has the same request under its name.
    const { effects, questions, waits } = this.history;
    this.names ??= new Set(
      [...effects.values(), ...questions.values(), ...waits.values()].map(
        (each) => `${each.hash} ${nameOf(each) ?? ""}`,
      ),
    );
    return this.names.has(`${entry.hash} ${name}`);
  }
}

/** An edit has added, removed or reordered steps that ask in the entry's words, and no name says which is meant. */
function isInDoubt(entry: Entry, name: string | undefined, before: Setup, after: Setup): boolean {
  const words = wordsOf(entry);
  // spexc 0.1.0 did not list them.
  if (words === undefined || (before.marks && !before.sameWords)) return false;
  return Object.keys({ ...before.sameWords, ...after.sameWords }).some((pattern) => {
    const [was, is] = [before.sameWords?.[pattern], after.sameWords?.[pattern]];
    const isInOrder = was?.every((step, index) => step === is?.[index]);
    const isNamed =
      name !== undefined &&
      name === nameOf(entry) &&
      [was, is].every((steps) => steps?.includes(name) ?? true);
    return !isInOrder && !isNamed && fitsPattern(pattern, words);
  });
}

export function nameOf(entry: Entry): string | undefined {
  return "name" in entry ? entry.name : undefined;
}

/** In the form of the keys of `Definition.sameWords`. */
function wordsOf(entry: Entry): string | undefined {
  if (entry.kind === "input") return `input: ${entry.request.prompt}`;
  if (entry.kind === "question" && entry.about === "input") return `input: ${entry.prompt}`;
  const event = entry.kind === "wait" ? entry.request.event : entry.kind === "waiting" && entry.event;
  return event ? `event: ${event}` : undefined;
}
