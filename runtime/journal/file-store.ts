import { createHash } from "node:crypto";
import {
  appendFileSync,
  chmodSync,
  closeSync,
  constants,
  copyFileSync,
  existsSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readSync,
  realpathSync,
} from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { renameOver } from "../files/portable.js";
import type { Store } from "../storage/store.js";
import type { FileChanges, FileState } from "./entries.js";

const CHUNK = 1 << 16;
const FILES = "files";
const ID = /^[\da-f]+$/;

/**
 * The `files` folder of a run: every version of every workspace file, under the hash of its content. In the local store
 * this folder is the stored data. For any other store it is a cache, which `copyFiles` fills and saves.
 */
export class FileStore {
  private readonly folder: string;

  constructor(runDir: string) {
    this.folder = join(runDir, FILES);
  }

  /** Copies a file in, and returns its id. `path` must hold no link. */
  keep(path: string): string {
    return withFile(path, readFlags(), (source) => {
      // Code in the sandbox may still be running, and could swap a folder for a link that leads outside.
      if (realpathSync.native(path) !== path || lstatSync(path).ino !== fstatSync(source).ino)
        throw Object.assign(new Error(`${path} has moved`), { code: "ELOOP" });
      const known = idOf(source);
      if (existsSync(join(this.folder, known))) return known;
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      const partial = join(this.folder, "partial");
      const id = withFile(partial, "w", (copy) => idOf(source, (bytes) => appendFileSync(copy, bytes)));
      renameOver(partial, join(this.folder, id));
      return id;
    });
  }

  has(id: string): boolean {
    const path = join(this.folder, id);
    if (!ID.test(id) || !lstatSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    return withFile(path, readFlags(), idOf) === id;
  }

  /** `target` must not exist. */
  copyOut(id: string, target: string, mode: number): void {
    copyFileSync(join(this.folder, id), target, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    chmodSync(target, mode);
  }
}

/** Copies the file versions that these changes name, where `to` lacks them. */
export async function copyFiles(changes: FileChanges, runDir: string, from: Store, to: Store): Promise<void> {
  if (from === to) return;
  const ids = new Set(changes.map(([, state]) => contentOf(state) ?? "").filter((id) => ID.test(id)));
  await pLimit(16).map(ids, async (id) => {
    const key = join(runDir, FILES, id);
    const bytes = (await to.stat(key)) ? undefined : await from.load(key);
    if (bytes) await to.put(key, bytes);
  });
}

/** The id of a file's content. Folders and links have none. */
/** Neither follows a link nor waits on a pipe. */
export function readFlags(): number {
  return constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
}

export function contentOf(state: FileState | null): string | undefined {
  return /^(?:file|program):(.*)/s.exec(state ?? "")?.[1];
}

function idOf(file: number, onBytes?: (bytes: Buffer) => void): string {
  const hash = createHash("sha256");
  const chunk = Buffer.allocUnsafe(CHUNK);
  for (let position = 0, size; (size = readSync(file, chunk, 0, CHUNK, position)) > 0; position += size) {
    hash.update(chunk.subarray(0, size));
    onBytes?.(chunk.subarray(0, size));
  }
  return hash.digest("hex").slice(0, 32);
}

function withFile<T>(path: string, flags: string | number, use: (file: number) => T): T {
  const file = openSync(path, flags, 0o600);
  try {
    return use(file);
  } finally {
    closeSync(file);
  }
}
