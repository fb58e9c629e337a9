import { randomUUID } from "node:crypto";
import {
  closeSync,
  existsSync,
  fsync,
  linkSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  rm,
  statSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { hasCode } from "../core/index.js";
import { renameOver } from "../files/portable.js";
import { isLocked, lockFolder } from "./folder-lock.js";
import { FileLog } from "./file-log.js";
import type { AppendLog, Lease, Store } from "./store.js";

const sync = promisify(fsync);
export const DRAFT = ".spexc-draft";
const PRIVATE_FOLDER = { recursive: true, mode: 0o700 } as const;

/**
 * Each key is a private file. Only calls that wait for the disk go to the thread pool: the others take less time than
 * the trip there would.
 */
export class FolderStore implements Store {
  constructor(
    readonly location: string,
    readonly localFolder?: string,
  ) {}

  async load(key: string, from?: number): Promise<Buffer | undefined> {
    try {
      return readFileSync(this.pathOf(key)).subarray(from);
    } catch (error) {
      if (hasCode(error, "ENOENT", "ENOTDIR")) return undefined;
      throw error;
    }
  }

  async stat(key: string): ReturnType<Store["stat"]> {
    const path = this.pathOf(key);
    const stats = existsSync(path) ? statSync(path, { throwIfNoEntry: false }) : undefined;
    return stats && { size: stats.size, modifiedAt: stats.mtimeMs };
  }

  async put(key: string, bytes: string | Uint8Array): Promise<void> {
    await writeAtomically(this.pathOf(key), bytes, renameOver);
  }

  async create(key: string, bytes: string | Uint8Array): Promise<boolean> {
    try {
      // Unlike a rename, a link never replaces a file, on NFS too.
      await writeAtomically(this.pathOf(key), bytes, linkSync);
      return true;
    } catch (error) {
      if (hasCode(error, "EEXIST") && existsSync(this.pathOf(key))) return false;
      throw error;
    }
  }

  async remove(key: string): Promise<void> {
    const path = this.pathOf(key);
    if (existsSync(path)) await promisify(rm)(path, { recursive: true, force: true });
  }

  async list(key: string): Promise<string[]> {
    const path = this.pathOf(key);
    const names = existsSync(path) ? readdirSync(path) : [];
    return names.filter((name) => !name.endsWith(DRAFT)).toSorted();
  }

  async openLog(key: string, size: number): Promise<AppendLog> {
    return new FileLog(this.pathOf(key), size);
  }

  async lease(key: string): Promise<Lease | undefined> {
    makeFolder(this.pathOf(key));
    return await lockFolder(this.pathOf(key));
  }

  async isLeased(key: string): Promise<boolean> {
    return existsSync(this.pathOf(key)) && (await isLocked(this.pathOf(key)));
  }

  private pathOf(key: string): string {
    return join(this.location, key);
  }
}

/** The default store. Its keys are this machine's paths, absolute or relative to the current folder. */
export const localStore: Store = new FolderStore("");

async function writeAtomically(
  path: string,
  bytes: string | Uint8Array,
  publish: (draft: string, path: string) => void,
): Promise<void> {
  const folder = dirname(path);
  const isNewFolder = makeFolder(folder);
  const draft = join(folder, randomUUID() + DRAFT);
  try {
    await syncAndClose(openSync(draft, "w", 0o600), (file) => writeFileSync(file, bytes));
    publish(draft, path);
  } finally {
    if (existsSync(draft)) unlinkSync(draft);
  }
  await Promise.all((isNewFolder ? [folder, dirname(folder)] : [folder]).map(syncFolder));
}

/** Returns whether it is new. Asking first is quicker, and takes no lock on the parent. */
function makeFolder(path: string): boolean {
  return !existsSync(path) && mkdirSync(path, PRIVATE_FOLDER) !== undefined;
}

export async function syncFolder(folder: string): Promise<void> {
  if (process.platform !== "win32") await syncAndClose(openSync(folder, "r"));
}

async function syncAndClose(file: number, write?: (file: number) => void): Promise<void> {
  try {
    write?.(file);
    await sync(file);
  } finally {
    closeSync(file);
  }
}
