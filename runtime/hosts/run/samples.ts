import type { EffectKind } from "../../core/index.js";
import { keyOf, type EffectEntry, type Recorded, type Subject } from "../../journal/entries.js";
import { byPosition } from "./positions.js";

export type EntryFor<K extends EffectKind> = EffectEntry & Recorded<K>;

export function isOfKind<K extends EffectKind>(entry: EffectEntry, kind: K): entry is EntryFor<K> {
  return entry.kind === kind;
}

/** A result that a request at any position may reuse. */
export interface Sample<Entry = EffectEntry> {
  readonly entry: Entry;
  /** The folder of the run that has it. */
  readonly runDir: string;
  readonly isOwn: boolean;
}

/** The `reused` field of an entry that takes its result from an earlier one of the same journal. */
export function ownLine({ line }: { line: number }): NonNullable<EffectEntry["reused"]> {
  return { line, isOwn: true };
}

type Wanted = Subject & { name?: string; workspace?: string };

/** Results by their requests. Each is used once, so that two identical requests stay two samples. */
export class Samples {
  /** Each queue has the earliest step last. */
  private readonly queues = new Map<string, Sample[]>();
  private readonly used = new Set<EffectEntry>();

  constructor(
    /** Whether ids still mean what they did. An insertion gives one step the id of another. */
    private readonly trustsIds: boolean,
  ) {}

  get isEmpty(): boolean {
    return this.queues.size === 0;
  }

  add(samples: readonly Sample[]): void {
    const usable = samples.filter(({ entry }) => entry.kind !== "failure" && entry.kind !== "toolbox");
    for (const sample of usable.toSorted((a, b) => byPosition(keyOf(b.entry), keyOf(a.entry))))
      for (const name of this.queueNames(sample.entry)) {
        const queue = this.queues.get(name);
        if (queue) queue.push(sample);
        else this.queues.set(name, [sample]);
      }
  }

  find(wanted: Wanted, fits: (entry: EffectEntry) => boolean): Sample | undefined {
    for (const name of this.queueNames(wanted)) {
      const queue = this.queues.get(name) ?? [];
      for (let last = queue.at(-1); last && this.used.has(last.entry); last = queue.at(-1)) queue.pop();
      const found = queue.findLast(({ entry }) => !this.used.has(entry) && fits(entry));
      if (found) return found;
    }
    return undefined;
  }

  use({ entry }: Sample): void {
    this.used.add(entry);
  }

  /** From the closest match to the loosest, so that each of several identical requests gets its own reply back. */
  private queueNames(wanted: Wanted): string[] {
    const request = `${wanted.hash} ${wanted.workspace}`;
    const named = `${request} ${wanted.name}`;
    const inner = keyOf(wanted).replace(/^\d+/, "");
    return [
      ...(this.trustsIds ? [`${request}\n${keyOf(wanted)}`] : []),
      `${named}\n\n${inner}`,
      named,
      request,
    ];
  }
}
