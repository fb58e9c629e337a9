import { join, relative } from "node:path";
import { isWithin, outwardsFrom, withoutTries } from "../../core/index.js";
import { forksIn, totalsOf } from "../../journal/children.js";
import { keyOf, type EntryOf, type Fork, type Need, type Subject } from "../../journal/entries.js";
import { addSpend, NO_SPEND, type Spend } from "../../journal/history.js";
import { isRun } from "../../journal/reader.js";
import { localStore } from "../../storage/folder.js";
import type { Store } from "../../storage/store.js";
import type { RunState } from "../run/effects/handler.js";

/** The parent's record of its children: where each is, what it starts from, and what it has cost. */
export class Forks {
  readonly store: Store;
  /** By step, whatever the try. */
  private readonly latest = new Map<string, Fork & { line?: number }>();
  /** What the journal has counted, by folder. */
  private readonly counted = new Map<string, Spend>();
  private readonly failedItems = new Map<string, EntryOf<"failure">>();
  /** Those of the replayed run, by step, by request, and by both. */
  private readonly replayed = new Map<string, Fork>();

  constructor(private readonly run: RunState) {
    this.store = run.options.store ?? localStore;
    for (const entry of run.recall.history.entries) {
      if (entry.kind === "fork") this.follow(entry);
      if (entry.kind === "failure" && entry.item) this.failedItems.set(entry.step, entry);
    }
    for (const fork of run.replay.old ? forksIn(run.replay.old) : [])
      for (const name of [fork.step, fork.hash, `${fork.step} ${fork.hash}`]) this.replayed.set(name, fork);
  }

  /** Counts what children have spent in a process that died, before the budget admits any call. */
  async catchUp(): Promise<void> {
    const { history } = this.run.recall;
    for (const fork of new Map(forksIn(history).map((each) => [each.folder, each])).values()) {
      const isOut = fork.isHandedOver && history.forks.get(keyOf(fork))?.folder === fork.folder;
      if (!fork.stop && !isOut) await this.stop(fork, undefined, true);
    }
  }

  /** The child that this very request has begun, and that has not returned. */
  open(subject: Subject): Fork | undefined {
    const fork = this.run.recall.history.forks.get(keyOf(subject));
    return fork?.hash === subject.hash ? fork : undefined;
  }

  folderAt(step: string): string | undefined {
    return this.run.recall.history.entries.findLast(
      (entry): entry is EntryOf<"fork"> => entry.kind === "fork" && entry.step === step,
    )?.folder;
  }

  /** A child with a folder of its own. It replays the one before it, so that it repeats no side effect. */
  async create({ step, turn, hash }: Subject): Promise<Fork> {
    // An id grows with each level of a recursion, and a file's name is limited.
    const base = `children/${step.slice(-60)}`;
    let folder = base;
    for (let number = 2; this.counted.has(folder); number += 1) folder = `${base}-${number}`;
    this.counted.set(folder, NO_SPEND);
    return { kind: "fork", step, turn, hash, folder, round: 0, replay: await this.sourceFor(step, hash) };
  }

  /** Journals the start of the child's next round. */
  async start(before: Fork, replies: Fork["replies"], isHandedOver: boolean): Promise<Fork> {
    const fork = this.write({ ...before, round: before.round + 1, replies, isHandedOver, stop: undefined });
    await this.run.log.sync();
    return fork;
  }

  /** Journals the end of a round. The account has followed it unless it `ranElsewhere`. */
  async stop(fork: Fork, needs: readonly Need[] | undefined, ranElsewhere: boolean): Promise<Fork> {
    const { account, options } = this.run;
    const totals = await totalsOf(this.store, join(options.runDir, fork.folder));
    const spend = addSpend(totals.spend, this.counted.get(fork.folder) ?? NO_SPEND, -1);
    if (ranElsewhere) account.spend = addSpend(account.spend, spend);
    return this.write({ ...fork, replies: undefined, stop: { spend, hasActed: totals.hasActed, needs } });
  }

  private write(given: Fork & { line?: number; at?: number }): Fork {
    const { line: _, at: __, ...fork } = given;
    const { forks } = this.run.recall.history;
    const line = this.run.log.append(fork);
    if (forks.get(keyOf(fork))?.folder === fork.folder)
      forks.set(keyOf(fork), { ...fork, line: line || (forks.get(keyOf(fork))?.line ?? 0), at: 0 });
    this.follow(fork);
    return fork;
  }

  private follow(fork: Fork & { line?: number }): void {
    if (!fork.stop) this.latest.set(withoutTries(fork.step), fork);
    this.counted.set(
      fork.folder,
      addSpend(this.counted.get(fork.folder) ?? NO_SPEND, fork.stop?.spend ?? NO_SPEND),
    );
  }

  private async sourceFor(step: string, hash: string): Promise<Fork["replay"]> {
    const { options, setup } = this.run;
    const own = this.latest.get(withoutTries(step));
    if (own && !(setup.replay && this.replayed.has(step) && own.step !== step)) {
      const hasBegun = await isRun(this.store, join(options.runDir, own.folder));
      return hasBegun ? { runDir: own.folder, except: this.causeOf(own, step) } : own.replay;
    }
    const old = this.replayed.get(`${step} ${hash}`) ?? this.replayed.get(hash) ?? this.replayed.get(step);
    if (!old || !setup.replay) return undefined;
    const runDir = join(setup.replay.runDir, old.folder);
    if (!(await isRun(this.store, runDir))) return undefined;
    return { ...setup.replay, inPlace: undefined, runDir: relative(options.runDir, runDir) };
  }

  /** The step that is to be done afresh: all of an earlier try, or what has failed an item. */
  private causeOf(earlier: Fork & { line?: number }, step: string): string | undefined {
    if (earlier.step !== step) return earlier.step;
    const failure = [...outwardsFrom(step)].flatMap((id) => this.failedItems.get(id) ?? [])[0];
    if (!failure || failure.line < (earlier.line ?? Infinity)) return undefined;
    const cause = failure.item?.step ?? failure.step;
    return isWithin(step, cause) ? step : cause;
  }
}
