import { obtain, type Effect, type EffectContext } from "../../core/index.js";
import { isAnswer } from "../../journal/answers.js";
import { keyOf, type EffectEntry, type Entry, type Move, type Subject } from "../../journal/entries.js";
import { forkAround, type History } from "../../journal/history.js";
import { setAsideId } from "../../journal/moves.js";
import { areConcurrent, byPosition, isSamePlace } from "./positions.js";
import { nameOf, type SameRequests } from "./same-requests.js";

/** A request in the journal: its result, the question or call that it has begun, or the failure that ended it. */
export interface Recorded extends Subject {
  readonly entry: Entry;
}

export interface Alignment {
  readonly moves: Move["steps"];
  /** The requests that the program does not make, or not in their order. With none, the run goes on as if it were unchanged. */
  readonly unmatched: readonly Recorded[];
  /** New calls come before those, and the program would make them all after that. */
  readonly isInsertion?: boolean;
}

/** Pairs the program's steps with the journal's. The first request of a step decides, and the others follow it. */
export class Pairing {
  private readonly unmatched = new Map<string, Recorded>();
  /** Each set is in the order of the program. */
  private readonly byHash = new Map<string, Set<Recorded>>();
  /** The recorded id of each step of the program. */
  private readonly origins = new Map<string, string>();
  private readonly paired = new Set<string>();
  private readonly taken: Recorded[] = [];
  private hasRefused = false;
  private lastLine = 0;
  /** The requests that the program makes in an order in which they would have had other results. */
  private readonly reordered: Recorded[] = [];

  constructor(
    private readonly history: History,
    private readonly same: SameRequests,
    private readonly mayMove: boolean,
  ) {
    const { effects, questions, waits, unknownOutcomes } = history;
    // An effect's own entry replaces its question, and both replace its place in a failure.
    const add = ({ step, turn, hash }: Subject, entry: Entry): unknown =>
      this.unmatched.set(keyOf({ step, turn }), { step, turn, hash, entry });
    for (const entry of effects.values())
      if (entry.kind === "failure") for (const each of entry.unfinished) add(each, entry);
    for (const entries of [unknownOutcomes, history.forks, questions, waits, effects])
      for (const entry of entries.values())
        if (entry.kind !== "toolbox" && (globalThis.SPEXC_NO_CHILDREN || !forkAround(history, entry)))
          add(entry, entry);
    for (const each of [...this.unmatched.values()].toSorted((a, b) => byPosition(keyOf(a), keyOf(b))))
      obtain(this.byHash, each.hash, () => new Set<Recorded>()).add(each);
  }

  get alignment(): Alignment {
    const left = [...this.unmatched.values()];
    // Of two answers to the same words, the one that is left over may be the one that was meant.
    const isInDoubt = left.some(
      (each) => needsSamePlace(each) && this.taken.some(({ hash }) => hash === each.hash),
    );
    const pairs = isInDoubt || this.reordered.length > 0 ? [] : [...this.origins];
    return {
      moves: pairs.flatMap(([id, origin]) => (id === origin ? [] : [[origin, id] as const])),
      unmatched: [...this.reordered, ...left],
    };
  }

  /** Moves the answers that are left to ids that no step has, if one could otherwise be taken by the wrong step. */
  get setAside(): Move["steps"] {
    if (globalThis.SPEXC_NO_QUESTIONS || !this.hasRefused) return [];
    return [...this.unmatched.values()]
      .filter(
        (each) => /^(input|question|wait|waiting)$/.test(each.entry.kind) && !this.paired.has(each.step),
      )
      .map(({ step, entry }) => [step, setAsideId(step, entry.line)]);
  }

  /** The result that is recorded for this key of the program, as far as is known. */
  at(key: string): EffectEntry | undefined {
    return this.history.effects.get(this.recordedKey(key));
  }

  take(
    { key, step: { id, name }, kind }: Effect,
    hash: string,
    loops: ReadonlySet<string>,
    { stepPattern }: EffectContext,
  ): Entry | undefined {
    const turn = key.slice(id.length + 1);
    const found =
      this.origins.has(id) || !this.mayMove
        ? this.unmatched.get(this.recordedKey(key))
        : this.choose({ step: id, turn, hash }, name, loops);
    // The hash of a failure has the id of its step.
    if (!found || (found.hash !== hash && kind !== "failure")) return undefined;
    if (this.same.isOfAnother(found.entry, name)) return void (this.hasRefused = true);
    this.origins.set(id, found.step);
    this.paired.add(found.step);
    this.unmatched.delete(keyOf(found));
    this.byHash.get(found.hash)?.delete(found);
    const { line } = found.entry;
    const overtakes = (other: Recorded): boolean =>
      other.entry.line > line &&
      dependsOnOrder(found.entry, other.entry) &&
      !areConcurrent(id, other.step, stepPattern);
    if (line < this.lastLine && this.taken.some(overtakes)) this.reordered.push(found);
    this.lastLine = Math.max(this.lastLine, line);
    this.taken.push({ ...found, step: id });
    return found.entry;
  }

  takeFailure(key: string): string | undefined {
    const entry = this.at(key);
    return entry?.kind === "failure" && this.unmatched.delete(keyOf(entry)) ? entry.result : undefined;
  }

  private recordedKey(key: string): string {
    return key.replace(/^[^#]*/, (id) => this.origins.get(id) ?? id);
  }

  /** Ids do not tell identical requests apart, since an insertion gives one step the id of another. Names and order do. */
  private choose(
    wanted: Subject,
    name: string | undefined,
    loops: ReadonlySet<string>,
  ): Recorded | undefined {
    const same = this.byHash.get(wanted.hash) ?? new Set();
    let first: Recorded | undefined;
    for (const each of same) {
      if (each.turn !== wanted.turn || this.paired.has(each.step)) continue;
      const isOnly = same.size === 1 && !needsSamePlace(each);
      if (!isOnly && !isSamePlace(wanted.step, each.step, loops)) continue;
      if (nameOf(each.entry) === name) return each;
      first ??= each;
    }
    return first;
  }
}

/** An answer is about one item or one branch, though the words of its question may not say which. */
export function needsSamePlace({ entry }: Pick<Recorded, "entry">): boolean {
  return "request" in entry
    ? isAnswer(entry)
    : entry.kind !== "begin" && (globalThis.SPEXC_NO_CHILDREN || entry.kind !== "fork");
}

/** An answer belongs to what came before it, and a tool sees what the tools before it have done. */
function dependsOnOrder(entry: Entry, other: Entry): boolean {
  if (entry.kind === "failure" || other.kind === "failure") return false;
  if (needsSamePlace({ entry }) || needsSamePlace({ entry: other })) return true;
  return (
    entry.kind === "tool" &&
    other.kind === "tool" &&
    (entry.readOnly !== other.readOnly || (entry.files ?? other.files) !== undefined)
  );
}
