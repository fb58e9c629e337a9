import { obtain, parseJson, type ValueMap } from "../../core/index.js";
import { isRetry, type Entry, type Place, type Retry, type Withdrawal } from "../../journal/entries.js";
import { isSetAside } from "../../journal/moves.js";
import type { Recall } from "../run/recall.js";
import type { Inbox, StoredEvent } from "./inbox.js";
import { mismatchWith } from "./typed.js";

type Undoing = (Withdrawal | Retry) & Pick<Place, "line">;

/** A wait that an edit or a retry has withdrawn. The events up to the number `sent` may have been meant for it. */
export type WithdrawnWait = Pick<Undoing, "line" | "reason"> & { readonly sent: number };

/**
 * The events of a run that no step has taken. One whose wait is withdrawn can be taken again, unless the work that it may
 * have approved is done again first.
 */
export class UnreadEvents {
  private readonly byName = new Map<string, StoredEvent[]>();
  private readonly taken = new Set<number>();
  /** By event: the waits that have not begun again. */
  private readonly withdrawn = new Map<string, WithdrawnWait[]>();
  /** By name: the events up to this number belong to outdated work. */
  private readonly outdated = new Map<string, number>();
  private count = 0;

  /** For use once the run has withdrawn its outdated entries. */
  constructor(
    private readonly inbox: Inbox,
    { history: { entries }, withdrawals }: Recall,
  ) {
    const undone = new Set<number>();
    for (const entry of [...entries, ...withdrawals]) {
      if (entry.kind === "waiting" && entry.event) {
        this.beginAgain(entry.event);
        this.discard(entry.event, entry.after);
      }
      // A result that a retry has kept is written again, and only that copy holds its event.
      if (entry.kind === "wait" && entry.reused?.isOwn) undone.add(entry.reused.line);
      if (entry.kind !== "withdrawal" || entry.reason === "rejected") continue;
      const kept = new Set(isRetry(entry) ? entry.kept : []);
      for (const line of entry.lines.filter((each) => !kept.has(each))) {
        undone.add(line);
        this.noteWithdrawn(entries[line - 1], entry);
      }
    }
    for (const entry of entries)
      if (entry.kind === "wait" && entry.number && !undone.has(entry.line)) this.taken.add(entry.number);
  }

  /** The withdrawn wait that a new one for this event replaces, if there is one. */
  beginAgain(name: string): WithdrawnWait | undefined {
    return this.withdrawn.get(name)?.pop();
  }

  /** No step takes an event of this name whose number is at most `last`. */
  discard(name: string, last: number = 0): void {
    this.outdated.set(name, Math.max(last, this.outdated.get(name) ?? 0));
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
    warn: (message: string) => void,
  ): StoredEvent | undefined {
    const events = this.byName.get(name) ?? [];
    const label = ({ number }: StoredEvent): string => `event ${number} (\`${name}\`)`;
    for (; events[0] && events[0].number <= (this.outdated.get(name) ?? 0); events.shift())
      warn(
        `${label(events[0])} is not used, since it may have been meant for other work. Send it again, with a new key`,
      );
    const index = events.findIndex((event) => {
      if (event.at > (until ?? Infinity)) return false;
      const problem = schema && mismatchWith(schema, parseJson(event.json));
      if (problem) warn(`${label(event)} does not fit this step's type: ${problem}`);
      return !problem;
    });
    return index < 0 ? undefined : events.splice(index, 1)[0];
  }

  private noteWithdrawn(entry: Entry | undefined, { line, reason, sent: count }: Undoing): void {
    if (entry?.kind !== "wait" && entry?.kind !== "waiting") return;
    const [name, number] = entry.kind === "wait" ? [entry.request.event, entry.number] : [entry.event];
    if (name === undefined) return;
    const sent = count ?? number ?? 0;
    // It is not known which step of the new program the events were meant for.
    if (isSetAside(entry.step)) this.discard(name, sent);
    else obtain(this.withdrawn, name, () => []).push({ line, reason, sent });
  }
}
