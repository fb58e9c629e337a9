import { join } from "node:path";
import pLimit from "p-limit";
import { JOURNAL, RESULT } from "../../../journal/reader.js";
import type { Store } from "../../../storage/store.js";
import { FIRST_FILES } from "../../children/advance.js";

export interface Place {
  readonly store: Store;
  readonly runDir: string;
}

/** The whole lines of a run's journal. None if it has no journal. */
export async function journalAt({ store, runDir }: Place): Promise<Buffer> {
  const bytes = (await store.load(join(runDir, JOURNAL))) ?? Buffer.alloc(0);
  return bytes.subarray(0, bytes.lastIndexOf("\n") + 1);
}

/** Copies what `to` lacks of a run and its children. A journal comes after all that it refers to. */
export async function copyRun(from: Place, to: Place): Promise<void> {
  const [journal, known] = await Promise.all([journalAt(from), journalAt(to)]);
  const list = ({ store, runDir }: Place, folder: string): Promise<string[]> =>
    store.list(join(runDir, folder));
  const copy = async (name: string, target: string = name): Promise<void> => {
    const bytes = await from.store.load(join(from.runDir, name));
    if (bytes) await to.store.put(join(to.runDir, target), bytes);
  };
  for (const folder of ["files", "events", "events/keys", "rounds"]) {
    const had = new Set(["keys", ...(await list(to, folder))]);
    const missing = (await list(from, folder)).filter((name) => !had.has(name));
    await pLimit(16).map(missing, (name) => copy(join(folder, name)));
  }
  await pLimit(16).map(await list(from, "children"), (name) =>
    copyRun(childOf(from, name), childOf(to, name)),
  );
  await copy(FIRST_FILES);
  if (journal.length <= known.length) return;
  // spexc 0.1.0 named a result by the size of the journal.
  await Promise.all([copy(RESULT), copy(`results/${journal.length}`, RESULT)]);
  if (known.length === 0) return await to.store.put(join(to.runDir, JOURNAL), journal);
  const log = await to.store.openLog(join(to.runDir, JOURNAL), known.length);
  try {
    log.append(journal.subarray(known.length));
    await log.flush();
  } finally {
    await log.close();
  }
}

function childOf({ store, runDir }: Place, name: string): Place {
  return { store, runDir: join(runDir, "children", name) };
}
