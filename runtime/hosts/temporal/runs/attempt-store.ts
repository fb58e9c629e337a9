import { chmod, mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { withoutLeases, type Lease, type Store } from "../../../storage/store.js";
import { graceSeconds } from "../../cli/signals.js";
import { pass, POLL_MS } from "../../waits/time.js";

/**
 * Gives the action the store, with a local folder of its own. An attempt that Temporal has given up may still be
 * finishing its calls, and has the grace period to release its lease. After that, the conditional append stops it.
 */
export async function withLease<T>(
  shared: Store,
  key: string,
  signal: AbortSignal,
  action: (store: Store) => Promise<T>,
): Promise<T> {
  const until = Date.now() + graceSeconds() * 1000;
  let lease: Lease | undefined;
  while (!(lease = await shared.lease(key)) && Date.now() < until) {
    await pass(POLL_MS, signal);
    signal.throwIfAborted();
  }
  let folder: string | undefined;
  try {
    folder = await mkdtemp(join(tmpdir(), "spexc-worker-"));
    return await action(Object.create(withoutLeases(shared), { localFolder: { value: folder } }));
  } finally {
    await Promise.allSettled([lease?.release(), folder && removeScratch(folder)]);
  }
}

async function removeScratch(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true });
  await remove().catch(() => unlock(folder).then(remove));
}

/** Only root can empty a folder that a command has made read-only. */
async function unlock(folder: string): Promise<void> {
  await chmod(folder, 0o700);
  for (const entry of await readdir(folder, { withFileTypes: true }))
    // The removal that failed may still be at work on the other folders.
    if (entry.isDirectory()) await unlock(join(folder, entry.name)).catch(() => {});
}
