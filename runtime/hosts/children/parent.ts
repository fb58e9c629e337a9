/**
 * A caller's rules are closures, so a child in another process gets its call by running the parent's program on the
 * parent's journal. That execution follows the journal from child to child, so a fan-out replays each line once.
 */

import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { obtain, type Effect, type EffectContext, type Workflow } from "../../core/index.js";
import { keyOf, type Entry, type Fork } from "../../journal/entries.js";
import type { History } from "../../journal/history.js";
import { FORMAT, JournalError, splitLines } from "../../journal/lines.js";
import { JOURNAL, readJournal, type Reading } from "../../journal/reader.js";
import type { Store } from "../../storage/store.js";
import { KeyedQueue } from "../keyed-queue.js";
import { align, type DryRun } from "../run/alignment.js";
import type { Origin } from "./advance.js";
import type { Child } from "./child.js";

/** How long a parent stays in memory after the start of its last child here. */
const KEPT_MS = 60_000;

type Call = Pick<Origin, "input" | "body"> & { readonly fork: Fork; readonly history: History };

const parents = new WeakMap<Workflow, Map<string, ParentRun>>();
const searches = new KeyedQueue();

/** Undefined if the program does not make the call. */
export function findCall(
  workflow: Workflow,
  store: Store,
  child: Child,
  dryRunOn: (history: History) => DryRun,
): Promise<Call | undefined> {
  const known = obtain(parents, workflow, () => new Map<string, ParentRun>());
  const key = join(store.location, child.runDir);
  return searches.add(key, async () => {
    const kept = known.get(key);
    const call = kept && (await kept.catchUp(store, child.runDir)) && (await kept.callOf(child));
    if (call) return (kept.expiry.refresh(), call);
    clearTimeout(kept?.expiry);
    const expiry = setTimeout(() => known.delete(key), KEPT_MS).unref();
    const parent = new ParentRun(await readJournal(store, child.runDir), dryRunOn, expiry);
    known.set(key, parent);
    do {
      const found = await parent.callOf(child);
      if (found) return found;
    } while (parent.pauseBranches());
    return undefined;
  });
}

/** The parent's program, in which each request waits until the journal has its result. */
class ParentRun {
  private lines: number;
  private requests = 0;
  private readonly forks = new Map<string, Fork>();
  private readonly calls = new Map<string, Pick<Origin, "input" | "body">>();
  /** What has ended each request since the program began, and the requests that wait. */
  private readonly results = new Map<string, Entry>();
  private readonly waiting = new Map<string, (entry?: Entry) => void>();

  constructor(
    private reading: Reading,
    dryRunOn: (history: History) => DryRun,
    readonly expiry: NodeJS.Timeout,
  ) {
    const { entries } = reading.history;
    this.lines = entries.length;
    for (const entry of entries) this.noteFork(entry);
    align({ ...dryRunOn(reading.history), onRequest: (...given) => this.resultOf(...given) }).catch(() => {});
  }

  async callOf({ folder, round }: Child): Promise<Call | undefined> {
    // A program does no I/O between its requests, and a recorded failure takes one turn more.
    for (let before = -1; before < this.requests; await nextTurn().then(nextTurn)) before = this.requests;
    const fork = this.forks.get(`${folder} ${round}`);
    const call = fork && this.calls.get(nameOf(keyOf(fork), fork.hash, false));
    return call && { ...call, fork, history: this.reading.history };
  }

  /** A branch that waits for an answer leaves its place in a loop to the next. False if none waits. */
  pauseBranches(): boolean {
    const waiting = [...this.waiting.values()];
    for (const resume of waiting) resume();
    return waiting.length > 0;
  }

  /** Takes the journal's new lines. False if they change what the earlier ones mean, or it is another journal. */
  async catchUp(store: Store, runDir: string): Promise<boolean> {
    const { history, codec, sum, size } = this.reading;
    const bytes = await store.load(join(runDir, JOURNAL), size - 1);
    if (bytes?.indexOf("\n") !== 0) return false;
    try {
      const { texts, ...added } = splitLines(bytes.subarray(1), runDir, { format: FORMAT, sum });
      this.reading = { history, codec, sum: added.sum, size: size + added.size };
      return texts.every((text) => this.follow(codec.decode(JSON.parse(text), (this.lines += 1))));
    } catch (error) {
      if (error instanceof JournalError) return false;
      throw error;
    }
  }

  private follow(entry: Entry): boolean {
    const { history } = this.reading;
    // The keys in the lines of spexc 0.1.0 are masked.
    if (history.setup.marks) return false;
    if (entry.kind === "move" || entry.kind === "withdrawal" || entry.kind === "toolbox") return false;
    if (entry.kind === "session" && !isDeepStrictEqual(entry.setup, history.setup)) return false;
    history.follow(entry);
    this.noteFork(entry);
    if (!("request" in entry)) return true;
    for (const subject of [entry, ...(entry.kind === "failure" ? entry.unfinished : [])]) {
      const name = nameOf(keyOf(subject), subject.hash, subject === entry && entry.kind === "failure");
      this.results.set(name, entry);
      this.waiting.get(name)?.(entry);
    }
    return true;
  }

  private noteFork(entry: Entry): void {
    if (entry.kind === "fork" && !entry.stop) this.forks.set(`${entry.folder} ${entry.round}`, entry);
  }

  private async resultOf(
    effect: Effect,
    { child: body }: EffectContext,
    recorded: Entry | undefined,
    hash: string,
  ): Promise<Entry | undefined> {
    this.requests += 1;
    const name = nameOf(effect.key, hash, effect.kind === "failure");
    const known = recorded && "request" in recorded ? recorded : this.results.get(name);
    if (known) return known;
    if (effect.kind === "child" && body) this.calls.set(name, { input: effect.request.input, body });
    const entry = await new Promise<Entry | undefined>((resume) => this.waiting.set(name, resume));
    // The program goes on, which may change the variables that the call's rules read.
    this.calls.delete(name);
    this.waiting.delete(name);
    this.requests += 1;
    return entry;
  }
}

/** A failure that is repeated may have another hash. */
function nameOf(key: string, hash: string, isFailure: boolean): string {
  return isFailure ? key : `${key} ${hash}`;
}
