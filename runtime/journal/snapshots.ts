import { hash } from "node:crypto";
import {
  lstatSync,
  mkdirSync,
  promises,
  readdirSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  type Stats,
} from "node:fs";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import { hasCode } from "../core/index.js";
import { realPathOf } from "../sandbox/mounts.js";
import { localStore } from "../storage/folder.js";
import type { Store } from "../storage/store.js";
import type { FileChanges, FileState } from "./entries.js";
import { contentOf, copyFiles, FileStore, readFlags } from "./file-store.js";

/** A file that changed this recently could change again without its times showing it. */
const CLOCK_TICK_MS = 25;
export const UNREADABLE = "file:unreadable";

type Visitor = (path: string, stats: Stats) => void;

/** Follows the content of a workspace. Mounts are not in it: they exist only inside the sandbox. */
export class Snapshots {
  private readonly root: string;
  /** A copy of these would bring keys into the run folder, and from there into a replay's workspace. */
  private readonly skipped: ReadonlySet<string>;
  private readonly versions: FileStore;
  private readonly states = new Map<string, FileState>();
  /** What `lstat` said of each file when it was last read. */
  private readonly stamps = new Map<string, string>();
  private sum = 0n;

  constructor(
    workspace: string,
    private readonly runDir: string,
    recorded: readonly FileChanges[] = [],
    privatePaths: readonly string[] = [],
    private readonly store: Store = localStore,
  ) {
    this.skipped = new Set(privatePaths.map(realPathOf));
    this.root = realPathOf(workspace);
    this.versions = new FileStore(runDir);
    for (const changes of recorded) this.follow(changes);
  }

  /** Of every path and its content, as of the last scan or restore. */
  get hash(): string {
    return this.sum.toString(36);
  }

  get files(): FileChanges {
    return [...this.states];
  }

  /** Finds what has changed, keeps a copy of it, and waits until the changes are on the disk. */
  async scan(): Promise<FileChanges> {
    const changes = this.findChanges();
    await this.flush(changes);
    return changes;
  }

  /** A `scan` that waits for nothing. `see` is shown all that is there, such as pipes, which have no state. */
  findChanges(see?: Visitor): FileChanges {
    const found = new Map<string, FileState>();
    this.walk("", found, Date.now() - CLOCK_TICK_MS, see);
    const changes: FileChanges = [
      ...[...this.states.keys()].filter((path) => !found.has(path)).map((path) => [path, null] as const),
      ...[...found].filter(([path, state]) => this.states.get(path) !== state),
    ];
    this.follow(changes);
    return changes;
  }

  /**
   * Makes the changes again, from the files that a run kept, and waits until they are on the disk. Returns false, with
   * nothing changed, unless that run still has every file intact.
   */
  async restore(changes: FileChanges, runDir: string = this.runDir): Promise<boolean> {
    const isMade = this.makeChanges(changes, runDir);
    if (isMade) await this.flush(changes);
    return isMade;
  }

  /** A `restore` that waits for nothing. No symbolic link is ever followed. */
  makeChanges(changes: FileChanges, runDir: string = this.runDir): boolean {
    const source = new FileStore(runDir);
    for (const [path, state] of changes) {
      const id = contentOf(state);
      if (!isInside(path) || (id !== undefined && !source.has(id))) return false;
    }
    for (const [path, state] of changes) {
      const target = join(this.root, path);
      const id = contentOf(state);
      if (!this.reachFolder(dirname(path), state !== null)) continue;
      if (state === "folder") this.reachFolder(path, true);
      else rmSync(target, { recursive: true, force: true });
      if (state?.startsWith("link:")) symlinkSync(state.slice("link:".length), target);
      else if (id !== undefined) {
        source.copyOut(id, target, state?.startsWith("program:") ? 0o755 : 0o644);
        this.versions.keep(target);
      }
    }
    this.follow(changes);
    return true;
  }

  /** Takes the paths to have these states, whatever the disk holds. The next scan finds the difference. */
  assume(changes: FileChanges): void {
    for (const [path] of changes) this.stamps.delete(path);
    this.follow(changes);
  }

  private walk(folder: string, found: Map<string, FileState>, settledBefore: number, see?: Visitor): void {
    for (const name of readdirSync(join(this.root, folder)).toSorted()) {
      const path = folder ? `${folder}/${name}` : name;
      if (this.skipped.has(join(this.root, path))) continue;
      try {
        const stats = lstatSync(`${this.root}/${path}`);
        see?.(path, stats);
        const state = this.stateOf(path, stats, settledBefore);
        if (state) found.set(path, state);
        if (state === "folder") this.walk(path, found, settledBefore, see);
      } catch (error) {
        if (!hasCode(error, "ENOENT", "ENOTDIR", "ELOOP", "EACCES", "EPERM", "ENAMETOOLONG")) throw error;
        // A name that is not UTF-8 cannot be opened by its text, though the file is there.
        const isGone = hasCode(error, "ENOENT", "ENOTDIR") && !name.includes("\uFFFD");
        if (isGone) found.delete(path);
        else found.set(path, UNREADABLE);
      }
    }
  }

  private stateOf(path: string, stats: Stats, settledBefore: number): FileState | undefined {
    const full = `${this.root}/${path}`;
    if (stats.isDirectory()) return "folder";
    if (stats.isSymbolicLink()) return `link:${readlinkSync(full)}`;
    if (!stats.isFile()) return undefined;
    const stamp = `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
    if (this.stamps.get(path) === stamp) return this.states.get(path);
    const id = this.versions.keep(join(full));
    if (stats.ctimeMs < settledBefore) this.stamps.set(path, stamp);
    return `${stats.mode & 0o100 ? "program" : "file"}:${id}`;
  }

  /** Whether every part of a path is a real folder. With `makes`, whatever else stands there is replaced by one. */
  private reachFolder(path: string, makes: boolean): boolean {
    if (path === ".") return true;
    if (!this.reachFolder(dirname(path), makes)) return false;
    const full = join(this.root, path);
    if (lstatSync(full, { throwIfNoEntry: false })?.isDirectory()) return true;
    if (!makes) return false;
    rmSync(full, { force: true });
    mkdirSync(full);
    return true;
  }

  /** The sum is an exclusive or, so that a change costs the same however many files there are. */
  private follow(changes: FileChanges): void {
    const termOf = (path: string, state: FileState | null | undefined): bigint =>
      state ? BigInt(`0x${hash("sha256", `${path}\0${state}`).slice(0, 20)}`) : 0n;
    for (const [path, state] of changes) {
      this.sum ^= termOf(path, this.states.get(path)) ^ termOf(path, state);
      if (state) this.states.set(path, state);
      else this.states.delete(path);
      if (contentOf(state) === undefined) this.stamps.delete(path);
    }
  }

  private async flush(changes: FileChanges): Promise<void> {
    const paths = changes.flatMap(([path, state]) => [dirname(path), ...(contentOf(state) ? [path] : [])]);
    await pLimit(16).map(new Set(paths), async (path) => {
      // What cannot be opened has been removed since, or is a folder on Windows.
      const file = await promises.open(join(this.root, path), readFlags()).catch(() => undefined);
      try {
        await file?.sync();
      } catch (error) {
        if (hasCode(error, "ENOSPC", "EDQUOT", "EIO")) throw error;
      } finally {
        await file?.close();
      }
    });
    await copyFiles(changes, this.runDir, localStore, this.store);
  }
}

function isInside(path: string): boolean {
  const parts = path.split(process.platform === "win32" ? /[\\/:]/ : "/");
  return parts.every((part) => !["", ".", ".."].includes(part));
}
