/** Removes the receipts of old deliveries, and with `spexc serve --keep` what has been finished for longer than that. */

import { join } from "node:path";
import { messageOf } from "../../core/index.js";
import type { Store } from "../../storage/store.js";
import { RECORD } from "../run-folders.js";
import { Timers } from "../timers.js";
import { pass } from "../waits/time.js";
import { Problem } from "./http.js";
import { isFinished } from "./runs/record.js";
import type { Runner } from "./runs/runner.js";
import type { Log } from "./served.js";
import { removeOldReceipts } from "./triggers/deliveries.js";

const HOUR_MS = 3_600_000;
const MIN_INTERVAL_MS = 1000;

interface Retention {
  readonly store: Store;
  readonly folder: string;
  /** In seconds. Everything is kept, if absent. */
  readonly keep?: number;
  readonly log: Log;
}

interface Kept {
  readonly runs: Pick<Runner, "list" | "find" | "remove">;
  readonly bots: ReadonlyMap<string, { eraseIdle(before: number): Promise<void> }>;
}

/** Sweeps at the start and then each hour, or more often for a shorter `keep`, until the signal fires. */
export async function keepSweeping(options: Retention, kept: Kept, signal: AbortSignal): Promise<void> {
  const { keep = Infinity, log } = options;
  const warn = (error: unknown): void => {
    if (!signal.aborted) log(`warning: old data cannot be removed: ${messageOf(error)}`);
  };
  while (!signal.aborted) {
    await removeOldReceipts(options, signal).catch(warn);
    if (keep < Infinity) await sweep(options, kept, Date.now() - keep * 1000, signal).catch(warn);
    await pass(Math.max(MIN_INTERVAL_MS, Math.min(HOUR_MS, keep * 1000)), signal, false);
  }
}

/** A run's idempotency key is its id, and a version goes with the last run that needs it. */
async function sweep(
  { store, folder }: Retention,
  { runs, bots }: Kept,
  before: number,
  signal: AbortSignal,
): Promise<void> {
  // A replica's record may be older than its last revision.
  const isOld = async (id: string): Promise<boolean> =>
    ((await store.stat(join(folder, "runs", id, RECORD)))?.modifiedAt ?? Infinity) <= before &&
    ((await runs.find(id))?.changedAt ?? 0) <= before;
  const removed = new Set<string>();
  for (const { id, ...run } of await runs.list()) {
    signal.throwIfAborted();
    if (!isFinished(run) || !(await isOld(id))) continue;
    try {
      await runs.remove(id);
      removed.add(id);
    } catch (error) {
      // It has been resumed or removed meanwhile.
      if (!(error instanceof Problem)) throw error;
    }
  }
  await Timers.ofRuns(store, join(folder, "runs")).remove(removed, (id) => runs.find(id));
  for (const bot of bots.values()) await bot.eraseIdle(before);
}
