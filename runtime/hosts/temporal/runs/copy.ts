/** Copies a run between the caller's folder and the shared store. */

import { join } from "node:path";
import pLimit from "p-limit";
import { JOURNAL, RESULT } from "../../../journal/reader.js";
import type { Store } from "../../../storage/store.js";

export interface Place {
  readonly store: Store;
  readonly runDir: string;
}

/** The whole lines of a run's journal. None if it has no journal. */
export async function journalAt({ store, runDir }: Place): Promise<Buffer> {
  const bytes = (await store.load(join(runDir, JOURNAL))) ?? Buffer.alloc(0);
  return bytes.subarray(0, bytes.lastIndexOf("\n") + 1);
}

/** Copies what a journal refers to. */
export async function copyParts(from: Place, to: Place, journal: Buffer): Promise<void> {
  await Promise.all(["files", "events", "events/keys"].map((folder) => copyBlobs(from, to, folder)));
  const load = (name: string): Promise<Buffer | undefined> => from.store.load(join(from.runDir, name));
  // spexc 0.1.0 named a result by the size of the journal.
  const result = (await load(RESULT)) ?? (await load(`results/${journal.length}`));
  if (result) await to.store.put(join(to.runDir, RESULT), result);
}

/** Makes a journal the longer one that begins with it. */
export async function extendJournal({ store, runDir }: Place, known: Buffer, longer: Buffer): Promise<void> {
  if (known.length === 0) return await store.put(join(runDir, JOURNAL), longer);
  const log = await store.openLog(join(runDir, JOURNAL), known.length);
  try {
    log.append(longer.subarray(known.length));
    await log.flush();
  } finally {
    await log.close();
  }
}

/** The blobs of a folder never change, so only the missing ones are copied. */
export async function copyBlobs(from: Place, to: Place, folder: string): Promise<void> {
  const [source, target] = [join(from.runDir, folder), join(to.runDir, folder)];
  const known = new Set(["keys", ...(await to.store.list(target))]);
  const missing = (await from.store.list(source)).filter((name) => !known.has(name));
  await pLimit(16).map(missing, async (name) => {
    const bytes = await from.store.load(join(source, name));
    if (bytes) await to.store.create(join(target, name), bytes);
  });
}
