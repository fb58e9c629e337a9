import type { Env } from "../../files/env.js";
import { importInstalled } from "../../files/installed.js";
import { localStore } from "../../storage/folder.js";
import type { Store } from "../../storage/store.js";

/** The store that `--store` names. Its code is in the installed package, and in no bundle. */
export async function storeAt(location: string | undefined, env: () => Env): Promise<Store> {
  if (location === undefined) return localStore;
  const { openStore } = await importInstalled<typeof import("../../storage/open.js")>("stores");
  return await openStore(location, { env: env() });
}

/** For a command that is printed. This machine's folders have no location. */
export function storeFlag(location: string | undefined): string[] {
  return location ? ["--store", location] : [];
}
