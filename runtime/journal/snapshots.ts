import { hash } from "node:crypto";
import {
  existsSync,
  lstatSync,
  mkdirSync,
  promises,
  readdirSync,
  readlinkSync,
  realpathSync,
  rmSync,
  symlinkSync,
  type Stats,
} from "node:fs";
import { dirname, join, posix } from "node:path";
import pLimit from "p-limit";
import { hasCode, obtain } from "../core/index.js";
import { orUndefined } from "../files/or-undefined.js";
import { stampOf } from "../files/stamp.js";
import { realPathOf } from "../sandbox/mounts.js";
import type { Touched } from "../sandbox/workspace.js";
import { localStore } from "../storage/folder.js";
import { localDirOf, type Store } from "../storage/store.js";
import type { FileChanges, FileState } from "./entries.js";
import { FileStore, readFlags } from "./file-store.js";
import { contentOf, saveFiles } from "./versions.js";

export const UNREADABLE = "file:unreadable";

type Visitor = (path: string, stats: Stats) => void;

/** One look at the disk. */
interface Walk {
  readonly found: Map<string, FileState>;
  /** The paths that are gone unless they are found. */
  readonly expected: Set<string>;
  readonly startedAt: number;
  readonly see?: Visitor;
}

/** Follows the content of a workspace. Mounts are not in it: they exist only inside the sandbox. */
export class Snapshots {
  private realRoot: string | undefined;
  private realSkipped: ReadonlySet<string> | undefined;
  private readonly versions: FileStore;
  private readonly states = new Map<string, FileState>();
  /** The paths in `states`, by their folder. The workspace itself is ".". */
  private readonly children = new Map<string, Set<string>>();
  /** What `lstat` said of each file when it was last read. */
  private readonly stamps = new Map<string, string>();
  private sum = 0n;

  constructor(
    private readonly workspace: string,
    private readonly runDir: string,
    recorded: readonly FileChanges[] = [],
    private readonly privatePaths: readonly string[] = [],
    private readonly store: Store = localStore,
  ) {
    this.versions = new FileStore(localDirOf(store, runDir));
    for (const changes of recorded) this.follow(changes);
  }

  private get root(): string {
    return (this.realRoot ??= realPathOf(this.workspace));
  }

  /** A copy of these would bring keys into the run folder, and from there into a replay's workspace. */
  private get skipped(): ReadonlySet<string> {
    return (this.realSkipped ??= new Set(this.privatePaths.map(realPathOf)));
  }

  /** Of every path and its content, as of the last scan or restore. */
  get hash(): string {
    return this.sum.toString(36);
  }

  get files(): FileChanges {
    return [...this.states];
  }

  /** The hash that a scan would give. The changes are left for the next scan to report. */
  hashOnDisk(): string {
    const before = new Map(this.states);
    const changes = this.findChanges();
    const { hash } = this;
    this.assume(changes.map(([path]) => [path, before.get(path) ?? null]));
    return hash;
  }

  /** Finds what has changed, everywhere or `only` there, keeps a copy of it, and waits until the changes are on the disk. */
  async scan(only?: readonly Touched[]): Promise<FileChanges> {
    const changes = this.findChanges(undefined, only);
    await this.flush(changes);
    return changes;
  }

  /** A `scan` that waits for nothing. `see` is shown all that is there, such as pipes, which have no state. */
  findChanges(see?: Visitor, only?: readonly Touched[]): FileChanges {
    // A run whose tools use no files may have no workspace.
    if (this.states.size === 0 && !existsSync(this.root)) return [];
    const isPartial = only !== undefined && only.every((each) => this.isOnlyName(each));
    const expected = new Set(isPartial ? [] : this.states.keys());
    const found = new Map<string, FileState>();
    const walk = { found, expected, startedAt: Date.now(), see };
    if (isPartial) for (const { path, depth } of only) this.walkTo(path, depth, walk);
    else this.walkBelow(".", Infinity, walk);
    for (const path of expected)
      if (found.get(path) !== "folder")
        for (const child of this.children.get(path) ?? []) expected.add(child);
    const changes: FileChanges = [
      ...[...expected]
        .filter((path) => this.states.has(path) && !found.has(path))
        .map((path) => [path, null] as const),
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
    const source = new FileStore(localDirOf(this.store, runDir));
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
        this.versions.keep(target, contentOf(this.states.get(path)));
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

  /** Whether this is how the disk spells the path. Some file systems take other cases and forms of a name too. */
  private isOnlyName({ path, depth }: Touched): boolean {
    const full = join(this.root, path);
    const real = orUndefined(() => realpathSync.native(full));
    if (real !== undefined) return real === full;
    // What was removed can no longer be asked for its name, and a name that is not UTF-8 never could.
    return !path.includes("\uFFFD") && (depth !== Infinity || this.states.has(path));
  }

  /** Looks at the folders on the way too. Returns whether the path is a folder. */
  private walkTo(path: string, depth: number, walk: Walk): boolean {
    if (path === ".") return (this.walkBelow(path, depth, walk), true);
    if (!this.walkTo(posix.dirname(path), 0, walk)) return false;
    this.visit(path, depth, walk);
    return walk.found.get(path) === "folder";
  }

  private walkBelow(folder: string, depth: number, walk: Walk): void {
    if (depth === 0) return;
    for (const child of this.children.get(folder) ?? []) walk.expected.add(child);
    for (const name of readdirSync(join(this.root, folder)).toSorted())
      this.visit(folder === "." ? name : `${folder}/${name}`, depth - 1, walk);
  }

  private visit(path: string, depth: number, walk: Walk): void {
    const { found } = walk;
    walk.expected.add(path);
    if (this.skipped.has(join(this.root, path))) return;
    try {
      const stats = lstatSync(`${this.root}/${path}`);
      walk.see?.(path, stats);
      // A second look must not take the stamp of the first for that of the recorded state.
      const state = found.get(path) ?? this.stateOf(path, stats, walk.startedAt);
      if (state) found.set(path, state);
      if (state === "folder") this.walkBelow(path, depth, walk);
    } catch (error) {
      if (!hasCode(error, "ENOENT", "ENOTDIR", "ELOOP", "EACCES", "EPERM", "ENAMETOOLONG")) throw error;
      // A name that is not UTF-8 cannot be opened by its text, though the file is there.
      const isGone = hasCode(error, "ENOENT", "ENOTDIR") && !posix.basename(path).includes("\uFFFD");
      if (isGone) found.delete(path);
      else found.set(path, UNREADABLE);
    }
  }

  private stateOf(path: string, stats: Stats, startedAt: number): FileState | undefined {
    const full = `${this.root}/${path}`;
    if (stats.isDirectory()) return "folder";
    if (stats.isSymbolicLink()) return `link:${readlinkSync(full)}`;
    if (!stats.isFile()) return undefined;
    const stamp = stampOf(stats, startedAt);
    if (stamp && this.stamps.get(path) === stamp) return this.states.get(path);
    const id = this.versions.keep(join(full), contentOf(this.states.get(path)));
    if (stamp) this.stamps.set(path, stamp);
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
      obtain(this.children, posix.dirname(path), () => new Set())[state ? "add" : "delete"](path);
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
    await saveFiles(changes, this.store, this.runDir);
  }
}

function isInside(path: string): boolean {
  const parts = path.split(process.platform === "win32" ? /[\\/:]/ : "/");
  return parts.every((part) => !["", ".", ".."].includes(part));
}
