/** The blobs that hold the versions of a workspace's files, and how they go from one store to another. */

import { join } from "node:path";
import pLimit from "p-limit";
import { obtain } from "../core/index.js";
import { orUndefined } from "../files/or-undefined.js";
import { localStore } from "../storage/folder.js";
import { localDirOf, type Store } from "../storage/store.js";
import type { FileChanges, FileState } from "./entries.js";

export const FILES = "files";
export const DELTA = ".delta";
export const ID = /^[\da-f]+$/;
/** A delta is its new bytes, its index as JSON, and the size of that JSON in this many digits. */
const SIZE_DIGITS = 10;

export interface DeltaIndex {
  /** The id of the version that it changes. */
  readonly base: string;
  /** What it costs to read the deltas since the last whole copy, in bytes. */
  readonly cost: number;
  /** The content in order, as ranges of the new bytes or of the base. */
  readonly parts: readonly (readonly [offset: number, length: number, isNew: boolean])[];
}

/** The two ends of a copy. A name is a key below the run's. */
export interface Transfer {
  readonly isCopied: (name: string) => boolean | Promise<boolean>;
  readonly load: (name: string) => Promise<Buffer | undefined>;
  readonly save: (name: string, bytes: Buffer) => Promise<unknown>;
}

export function storeIndex(index: DeltaIndex): string {
  const json = JSON.stringify(index);
  return json + String(json.length).padStart(SIZE_DIGITS, "0");
}

/** Reads only the end of a delta of this size. Undefined if that is damaged. */
export function indexIn(size: number, read: (from: number, to: number) => Buffer): DeltaIndex | undefined {
  const end = size - SIZE_DIGITS;
  const index: DeltaIndex | undefined = orUndefined(() =>
    JSON.parse(String(read(end - Number(String(read(end, size))), end))),
  );
  return index && ID.test(index.base) ? index : undefined;
}

/** The id of a file's content. Folders and links have none. */
export function contentOf(state: FileState | null | undefined): string | undefined {
  return /^(?:file|program):(.*)/s.exec(state ?? "")?.[1];
}

/** Copies the file versions that these changes name from a run's store to its local folder, where that lacks them. */
export function fetchFiles(changes: FileChanges, store: Store, runDir: string): Promise<void> {
  return copyFiles(changes, [store, runDir], [localStore, localDirOf(store, runDir)]);
}

/** The reverse of `fetchFiles`. */
export function saveFiles(changes: FileChanges, store: Store, runDir: string): Promise<void> {
  return copyFiles(changes, [localStore, localDirOf(store, runDir)], [store, runDir]);
}

type Place = readonly [store: Store, runDir: string];

async function copyFiles(changes: FileChanges, [from, source]: Place, [to, target]: Place): Promise<void> {
  if (from === to) return;
  const ids = changes.map(([, state]) => contentOf(state) ?? "").filter((id) => ID.test(id));
  await copyVersions(ids, {
    isCopied: async (name) => (await to.stat(join(target, name))) !== undefined,
    load: (name) => from.load(join(source, name)),
    save: (name, bytes) => to.put(join(target, name), bytes),
  });
}

/** A delta is saved after its base, so a copy that is cut short leaves no version that cannot be read. */
export async function copyVersions(ids: readonly string[], transfer: Transfer): Promise<void> {
  const copies = new Map<string, Promise<void>>();
  const copy = (id: string): Promise<void> =>
    obtain(copies, id, async () => {
      for (const name of [`${FILES}/${id}`, `${FILES}/${id}${DELTA}`]) {
        if (await transfer.isCopied(name)) return;
        const bytes = await transfer.load(name);
        if (!bytes) continue;
        const index = name.endsWith(DELTA) && indexIn(bytes.length, (from, to) => bytes.subarray(from, to));
        if (index) await copy(index.base);
        return void (await transfer.save(name, bytes));
      }
    });
  await pLimit(16).map(new Set(ids), copy);
}
