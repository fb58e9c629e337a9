import { lstatSync, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { HTTPException } from "hono/http-exception";
import pLimit from "p-limit";
import { hasCode } from "../../../runtime/core/index.js";
import { CALLS } from "../../../runtime/hosts/run-folders.js";
import { JOURNAL } from "../../../runtime/journal/index.js";
import { localStore } from "../../../runtime/storage/folder.js";
import type { Store } from "../../../runtime/storage/store.js";
import type { Folder } from "../folder.js";

export interface JournalStats {
  readonly size: number;
  readonly modifiedAt: number;
}

/** Where the runs that the studio shows are kept. */
export interface RunPlace {
  readonly store: Store;
  /** The folder of new runs. */
  readonly runs: string;
  /** The key of a name from the page. Answers 403 if it leads outside. */
  keyOf(name: string): string;
  /** Every run, by name. */
  find(): Promise<Map<string, JournalStats>>;
}

export function inFolder(folder: Folder): RunPlace {
  return {
    store: localStore,
    runs: ".spexc/runs",
    keyOf: (name) => folder.pathOf(name),
    find: async () => runsUnder(folder.root, "", new Map()),
  };
}

/** Links are not followed, and neither is a run's own workspace. */
function runsUnder(path: string, name: string, found: Map<string, JournalStats>): Map<string, JournalStats> {
  try {
    const stats = lstatSync(`${path}/${JOURNAL}`, { throwIfNoEntry: false });
    if (stats?.isFile()) return found.set(name || ".", { size: stats.size, modifiedAt: stats.mtimeMs });
    for (const entry of readdirSync(path, { withFileTypes: true }))
      if (entry.isDirectory() && !IGNORED.test(entry.name))
        runsUnder(`${path}/${entry.name}`, name ? `${name}/${entry.name}` : entry.name, found);
  } catch {
    // An unreadable folder must not hide the others.
  }
  return found;
}

const IGNORED = /^(\.(?!spexc$)|node_modules$)/;
/** A store lists its blobs and its folders alike. These are blobs, or hold a server's bookkeeping. */
const NO_RUNS = new RegExp(String.raw`^(?!\.spexc$).*\.|^(${CALLS}|versions|deliveries|revisions)$`);
const AT_ONCE = 16;

export function inStore(store: Store): RunPlace {
  const limit = pLimit(AT_ONCE);
  const search = async (key: string, found: Map<string, JournalStats>): Promise<void> => {
    const stats = await limit(() => store.stat(join(key, JOURNAL)));
    if (stats) return void found.set(key, stats);
    // A folder store cannot list a blob.
    const names = await limit(() => store.list(key)).catch((error: unknown) => {
      if (hasCode(error, "ENOTDIR")) return [];
      throw error;
    });
    await Promise.all(
      names.filter((name) => !NO_RUNS.test(name)).map((name) => search(posix.join(key, name), found)),
    );
  };
  return {
    store,
    runs: ".",
    keyOf(name) {
      if (!/^([/\\]|\w:)|(^|[/\\])\.\.([/\\]|$)/.test(name)) return name;
      throw new HTTPException(403, { message: `${name} is outside the store.` });
    },
    async find() {
      const found = new Map<string, JournalStats>();
      await search(".", found);
      return found;
    },
  };
}
