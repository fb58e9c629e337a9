import type { Entry } from "../../journal/entries.js";
import type { History } from "../../journal/history.js";

/** Tells a step that was renamed from one that has changed places with another that makes the same request. */
export class NamedRequests {
  private names: Set<string> | undefined;

  constructor(private readonly history: History) {}

  /** Whether the entry is not this step's, since the journal has the same request under the step's own name. */
  isOfAnother(entry: Entry, hash: string, name: string | undefined): boolean {
    if (name === undefined || name === (nameOf(entry) ?? name)) return false;
    const { effects, questions, waits } = this.history;
    this.names ??= new Set(
      [...effects.values(), ...questions.values(), ...waits.values()].map(
        (each) => `${each.hash} ${nameOf(each) ?? ""}`,
      ),
    );
    return this.names.has(`${hash} ${name}`);
  }
}

export function nameOf(entry: Entry): string | undefined {
  return "name" in entry ? entry.name : undefined;
}
