import type { Env } from "../../../files/env.js";
import type { Store } from "../../../storage/store.js";
import { Runs } from "../client.js";
import { loadPeer } from "../sdk.js";
import { openWorkersStore } from "./link.js";

/** What a caller shares with the workers. */
export interface Cluster {
  readonly runs: Runs;
  readonly store: Store;
  readonly address: string;
}

export function openSharedStore(location: string | undefined, env: Env): Promise<Store> {
  // Without the SDK, no folder is made.
  loadPeer("@temporalio/client");
  return openWorkersStore(location, env);
}

/** Gives the action a function that connects, and closes the connection afterwards. */
export async function withCluster<T>(
  { temporal, store: location }: { readonly temporal: string; readonly store?: string },
  env: Env,
  action: (connect: () => Promise<Cluster>) => Promise<T>,
): Promise<T> {
  let opening: Promise<Cluster> | undefined;
  const open = async (): Promise<Cluster> => ({
    store: await openSharedStore(location, env),
    runs: await Runs.connect(temporal, env),
    address: temporal,
  });
  try {
    return await action(() => (opening ??= open()));
  } finally {
    await opening?.then(({ runs }) => runs.close()).catch(() => {});
  }
}
