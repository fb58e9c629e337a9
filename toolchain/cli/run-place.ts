/** Finds the run that a command names, which Temporal may have. */

import { join } from "node:path";
import { findRun, RUNS } from "../../runtime/hosts/run-folders.js";
import { loadEnv } from "../../runtime/hosts/setup/environment.js";
import { openWorkersStore, readLink, type WorkflowLink } from "../../runtime/hosts/temporal/runs/link.js";
import { StoredRun } from "../../runtime/hosts/temporal/runs/stored-run.js";
import { isRun } from "../../runtime/journal/index.js";
import { localStore } from "../../runtime/storage/folder.js";
import { openStore } from "../../runtime/storage/open.js";
import type { Store } from "../../runtime/storage/store.js";

export interface RunPlace {
  readonly store: Store;
  readonly runDir: string;
}

/** The store that `--store` names. */
export async function storeAt(location: string | undefined): Promise<Store> {
  return location === undefined ? localStore : await openStore(location, { env: loadEnv("", "") });
}

/** While Temporal has a run, its folder holds only a link to the workers' store. */
export async function linkInPlaceOf(folder: string): Promise<WorkflowLink | undefined> {
  return (await isRun(localStore, folder)) ? undefined : await readLink(folder);
}

export async function placeOfRun(given: Store, run: string): Promise<RunPlace> {
  const link = (await linkInPlaceOf(run)) ?? (await linkInPlaceOf(join(RUNS, run)));
  const store =
    link && !given.location ? await openWorkersStore(undefined, loadEnv("", ""), link.store) : given;
  return { store, runDir: await findRun(store, link?.run ?? run) };
}

/** Makes a write, and wakes the run if it is on Temporal. */
export async function writeToRun<T extends object>(
  { store, runDir }: RunPlace,
  write: () => Promise<T>,
): Promise<T & { isWoken: boolean }> {
  const address = store.location && (await new StoredRun(store, runDir).request())?.address;
  if (!address) return { ...(await write()), isWoken: false };
  // That module is built apart, since it needs the types of Temporal's SDK.
  const { default: wakeAfter } = await import(new URL("temporal-wake.js", import.meta.url).href);
  return { ...(await wakeAfter(address, runDir, write)), isWoken: true };
}
