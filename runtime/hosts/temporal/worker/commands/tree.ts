import { chmodSync, utimesSync, type Stats } from "node:fs";
import { join } from "node:path";
import type { FileChanges, FileState } from "../../../../journal/entries.js";
import { Snapshots, UNREADABLE } from "../../../../journal/snapshots.js";
import { NotRelocatableError } from "./not-relocatable.js";

/** Each command in flight has a copy, so beyond these the copying would cost more than it gains. */
const MAX_ENTRIES = 10_000;
const MAX_MEGABYTES = 64;

/** Has the mode and time, which a journal does not keep, since tools such as `make` depend on them. */
export interface Entry {
  readonly state: FileState;
  readonly mode?: number;
  readonly modified?: number;
}

export type Entries = ReadonlyMap<string, Entry>;
/** A folder comes before what is in it. */
export type Edits = readonly (readonly [path: string, entry: Entry | null])[];

/** A workspace, or a copy of one. The content of its files is kept in `runDir`. */
export class Tree {
  entries: Entries = new Map();
  private snapshots: Snapshots;

  constructor(
    private readonly folder: string,
    private readonly runDir: string,
  ) {
    this.snapshots = new Snapshots(folder, runDir);
  }

  /** Returns what has changed since the last scan. Throws `NotRelocatableError` if the folder cannot be copied exactly. */
  scan(): Edits {
    const before = this.entries;
    try {
      this.entries = this.read();
    } catch (error) {
      // The failed scan has marked files as seen without reporting their changes.
      this.snapshots = new Snapshots(this.folder, this.runDir);
      throw error;
    }
    return editsBetween(before, this.entries);
  }

  apply(edits: Edits): void {
    const changes: FileChanges = edits.map(([path, entry]) => [path, entry?.state ?? null]);
    if (!this.snapshots.makeChanges(changes))
      throw new NotRelocatableError("the store lacks some of the workspace's files");
    for (const [path, entry] of edits) {
      const { mode, modified } = entry ?? {};
      if (mode !== undefined) chmodSync(join(this.folder, path), mode);
      if (modified !== undefined) utimesSync(join(this.folder, path), new Date(), new Date(modified));
    }
  }

  private read(): Entries {
    const seen = new Map<string, Omit<Entry, "state">>();
    let bytes = 0;
    this.snapshots.findChanges((path, stats) => {
      bytes += stats.isFile() ? stats.size : 0;
      if (seen.size >= MAX_ENTRIES || bytes > MAX_MEGABYTES * 1e6)
        throw new NotRelocatableError(`the workspace has over ${MAX_ENTRIES} files or ${MAX_MEGABYTES} MB`);
      seen.set(path, factsOf(path, stats));
    });
    return new Map(
      this.snapshots.files.flatMap(([path, state]) => {
        if (state === UNREADABLE) throw uncopyable(path);
        return state ? [[path, { state, ...seen.get(path) }]] : [];
      }),
    );
  }
}

export function editsBetween(before: Entries, after: Entries): Edits {
  const isSame = (a: Entry | undefined, b: Entry): boolean =>
    a?.state === b.state && a.mode === b.mode && a.modified === b.modified;
  return inOrder([
    ...[...before.keys()].filter((path) => !after.has(path)).map((path) => [path, null] as const),
    ...[...after].filter(([path, entry]) => !isSame(before.get(path), entry)),
  ]);
}

export function inOrder(edits: Edits): Edits {
  return edits.toSorted(([a], [b]) => (a < b ? -1 : 1));
}

function factsOf(path: string, stats: Stats): Omit<Entry, "state"> {
  const mode = stats.mode & 0o777;
  if (stats.isSymbolicLink()) return {};
  if (stats.isDirectory() && mode >= 0o700) return { mode };
  if (stats.isFile() && mode >= 0o400 && stats.nlink === 1)
    return { mode, modified: Math.round(stats.mtimeMs) };
  throw uncopyable(path);
}

function uncopyable(path: string): NotRelocatableError {
  return new NotRelocatableError(`${path} is a hard link, a pipe or the like, which cannot be copied`);
}
