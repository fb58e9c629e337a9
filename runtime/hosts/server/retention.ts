/** `spexc serve --keep`: removes what has been finished for longer than that. */

import { join } from "node:path";
import { messageOf } from "../../core/index.js";
import type { Store } from "../../storage/store.js";
import { RECORD } from "../run-folders.js";
import { Timers } from "../timers.js";
import { pass } from "../waits/time.js";
import { Problem } from "./http.js";
import { isFinished } from "./runs/record.js";
import type { Summary } from "./runs/stopped.js";
import type { Log } from "./served.js";

const HOUR_MS = 3_600_000;
const MIN_INTERVAL_MS = 1000;
/** Services send a delivery again for up to three days, and it must still start no second run. */
const MIN_RECEIPT_MS = 7 * 24 * HOUR_MS;

interface Retention {
  readonly store: Store;
  readonly folder: string;
  /** In seconds. Everything is kept, if absent. */
  readonly keep?: number;
  readonly log: Log;
}

interface Kept {
  readonly runs: { list(): Promise<Summary[]>; remove(id: string): Promise<void> };
  readonly bots: ReadonlyMap<string, { eraseIdle(before: number): Promise<void> }>;
}

/** Sweeps at the start and then each hour, or more often for a shorter `keep`, until the signal fires. */
export async function keepSweeping(options: Retention, kept: Kept, signal: AbortSignal): Promise<void> {
  const { keep, log } = options;
  if (keep === undefined) return;
  while (!signal.aborted) {
    await sweep(options, kept, Date.now() - keep * 1000, signal).catch((error: unknown) => {
      if (!signal.aborted) log(`warning: old runs and conversations cannot be removed: ${messageOf(error)}`);
    });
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
  const isOlder = async (key: string, time: number): Promise<boolean> => {
    signal.throwIfAborted();
    return ((await store.stat(key))?.modifiedAt ?? Infinity) <= time;
  };
  const removed = new Set<string>();
  for (const { id, ...run } of await runs.list()) {
    if (!isFinished(run) || !(await isOlder(join(folder, "runs", id, RECORD), before))) continue;
    try {
      await runs.remove(id);
      removed.add(id);
    } catch (error) {
      // It has been resumed or removed meanwhile.
      if (!(error instanceof Problem)) throw error;
    }
  }
  await Timers.ofRuns(store, join(folder, "runs")).remove(removed);

  const receipts = join(folder, "deliveries");
  const receiptsBefore = Math.min(before, Date.now() - MIN_RECEIPT_MS);
  for (const id of await store.list(receipts))
    if (await isOlder(join(receipts, id), receiptsBefore)) await store.remove(join(receipts, id));
  for (const bot of bots.values()) await bot.eraseIdle(before);
}
