import { join } from "node:path";
import type { Store } from "./store.js";

/** Holds the version of a store's layout. */
export const LAYOUT = "spexc-store";

/** spexc 0.1.0 kept each journal of a Temporal store as numbered chunks, in a folder too. It is safe to repeat. */
export async function joinChunkedJournals(store: Store): Promise<void> {
  if (String(await store.load(LAYOUT)) !== "1\n") return;
  for (const run of await store.list("")) {
    const chunks: Buffer[] = [];
    for (let chunk; (chunk = await store.load(join(run, "journal", String(chunks.length + 1))));)
      chunks.push(chunk);
    if (chunks.length > 0) await store.create(join(run, "journal.jsonl"), Buffer.concat(chunks));
  }
  await store.put(LAYOUT, "2\n");
}
