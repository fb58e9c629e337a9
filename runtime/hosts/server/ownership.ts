/** A server's folder belongs to one server at a time, until replicas take it over for good. */

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Lease, Store } from "../../storage/store.js";
import type { Log } from "./served.js";

const REPLICATED = "replicated";
/** Longer than the lease of a dead process lasts in a database or a bucket. */
const LEASE_WAIT_MS = 30_000;
const RETRY_MS = 500;

export async function takeLease(store: Store, folder: string): Promise<Lease> {
  const lease = await store.lease(folder);
  if (lease) return lease;
  const where = store.location ? `${folder} in ${store.location}` : folder;
  throw new Error(
    `another server is using ${where}. Choose another --data-dir, or run replicas with --temporal`,
  );
}

export async function isReplicated(store: Store, folder: string): Promise<boolean> {
  return (await store.stat(join(folder, REPLICATED))) !== undefined;
}

/** The first replica calls `adopt` for what a single server has left, while the others wait. */
export async function replicate(store: Store, folder: string, adopt: () => Promise<void>): Promise<void> {
  if (await isReplicated(store, folder)) return;
  const lease = await takeLease(waitingForLeases(store), folder);
  try {
    if (await isReplicated(store, folder)) return;
    await adopt();
    await store.put(join(folder, REPLICATED), "");
  } finally {
    await lease.release();
  }
}

/** For a server that may follow one that was killed, whose leases in a database or a bucket have yet to expire. */
export function waitingForLeases(store: Store, log?: Log): Store {
  const lease: Store["lease"] = async (key) => {
    let taken = await store.lease(key);
    if (!taken) log?.(`Waiting for another process to let go of ${key}.`);
    for (const end = Date.now() + LEASE_WAIT_MS; !taken && Date.now() < end; taken = await store.lease(key))
      await sleep(RETRY_MS);
    return taken;
  };
  return Object.create(store, { lease: { value: lease } });
}
