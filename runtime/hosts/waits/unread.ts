import { obtain, parseJson, type ValueMap } from "../../core/index.js";
import { isRetry } from "../../journal/entries.js";
import type { Recall } from "../run/recall.js";
import type { Inbox, StoredEvent } from "./inbox.js";
import { mismatchWith } from "./typed.js";

/** The events of a run that no step has taken. One whose step is done again, as after an edit, can be taken again. */
export class UnreadEvents {
  private readonly byName = new Map<string, StoredEvent[]>();
  private readonly taken = new Set<number>();
  private count = 0;

  /** For use once the run has withdrawn its outdated entries. */
  constructor(
    private readonly inbox: Inbox,
    { history: { entries }, withdrawn }: Recall,
  ) {
    const undone = new Set(withdrawn);
    for (const entry of entries) {
      // A result that a retry has kept is written again, and only that copy holds its event.
      if (entry.kind === "wait" && entry.reused?.isOwn) undone.add(entry.reused.line);
      if (entry.kind !== "withdrawal" || entry.reason === "rejected") continue;
      for (const line of entry.lines) undone.add(line);
      if (isRetry(entry)) for (const line of entry.kept) undone.delete(line);
    }
    for (const entry of entries)
      if (entry.kind === "wait" && entry.number && !undone.has(entry.line)) this.taken.add(entry.number);
  }

  /** Reads the events that have come since the last call. */
  async refresh(): Promise<void> {
    for (let event; (event = await this.inbox.read(this.count + 1)); this.count += 1)
      if (!this.taken.has(event.number)) obtain(this.byName, event.name, () => []).push(event);
  }

  /** The oldest event of this name that came in time and fits. One that does not fit stays for another step. */
  take(
    name: string,
    until: number | undefined,
    schema: ValueMap | undefined,
    onMismatch: (event: StoredEvent, problem: string) => void,
  ): StoredEvent | undefined {
    const events = this.byName.get(name) ?? [];
    const index = events.findIndex((event) => {
      if (event.at > (until ?? Infinity)) return false;
      const problem = schema && mismatchWith(schema, parseJson(event.json));
      if (problem) onMismatch(event, problem);
      return !problem;
    });
    return index < 0 ? undefined : events.splice(index, 1)[0];
  }
}
