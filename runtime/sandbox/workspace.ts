import * as fs from "node:fs";
import { join } from "node:path";
import { getSystemErrorMap } from "node:util";
import { WORKSPACE } from "../core/index.js";
import { orUndefined } from "../files/or-undefined.js";
import { stampOf } from "../files/stamp.js";
import { pathBelow } from "./mounts.js";
import { inFolder, reach, type Paths, type Place } from "./paths.js";

const { O_APPEND, O_CREAT, O_NOFOLLOW, O_NONBLOCK, O_RDONLY, O_TRUNC, O_WRONLY } = fs.constants;
const MAX_FILE_BYTES = 64 * 2 ** 20;

export interface Entry {
  readonly name: string;
  readonly kind: "file" | "folder" | "link" | "other";
  /** Zero for all but files, since a folder's size differs between machines. */
  readonly size: number;
  /** As `stampOf` gives it, for a file. */
  readonly stamp?: string;
}

/** A path that a call has used, from the workspace, which is ".". `depth` counts the levels below it that were used too. */
export interface Touched {
  readonly path: string;
  readonly depth: number;
}

export const EVERYWHERE: Touched = { path: ".", depth: Infinity };

/**
 * The run's files, by the paths that a model sees: `/workspace/a`, or just `a`. Tools touch files in no other way.
 * Every method is synchronous, so a tool that reads, changes and writes a file cannot be overtaken by another branch.
 */
export class Workspace {
  constructor(
    private readonly paths: Paths,
    private readonly onTouch?: (touched: Touched) => void,
  ) {}

  /** The same files, with each use of them reported. */
  watched(onTouch: (touched: Touched) => void): Workspace {
    return new Workspace(this.paths, onTouch);
  }

  /** The absolute path, as the model and the sandbox see it. */
  resolve(path: string, { toWrite = false }: { toWrite?: boolean } = {}): string {
    return (toWrite ? this.writable(path) : this.paths.place(path)).path;
  }

  place(path: string): Place {
    return this.paths.place(path);
  }

  /** `undefined` if the path does not exist. */
  kindOf(path: string): Entry["kind"] | undefined {
    const place = this.touch(this.paths.place(path));
    return orUndefined(() => reach(place, (host) => kindOf(fs.lstatSync(host))));
  }

  /** The file, or its first `maxBytes`. */
  read(path: string, maxBytes: number = Infinity): Buffer {
    return this.open(this.paths.place(path), O_RDONLY, (file, { size }) => {
      if (Math.min(size, maxBytes) > MAX_FILE_BYTES)
        throw new Error(`${path} has ${size} bytes, and a tool reads at most ${MAX_FILE_BYTES}`);
      const bytes = Buffer.alloc(Math.min(size, maxBytes));
      return bytes.subarray(0, fs.readSync(file, bytes));
    });
  }

  readText(path: string): string {
    return new TextDecoder().decode(this.read(path));
  }

  /** Makes the folders above it too. */
  write(
    path: string,
    data: string | Uint8Array,
    { append = false }: { append?: boolean } = {},
  ): { path: string; size: number } {
    const place = this.writable(path);
    return this.open(place, O_WRONLY | O_CREAT | (append ? O_APPEND : O_TRUNC), (file, { nlink }) => {
      // The file has other names, which may be anywhere.
      if (nlink > 1) this.onTouch?.(EVERYWHERE);
      fs.writeFileSync(file, data);
      return { path: place.path, size: fs.fstatSync(file).size };
    });
  }

  makeFolder(path: string, { parents = true }: { parents?: boolean } = {}): string {
    if (this.kindOf(path) !== "folder") at(this.writable(path), (host) => fs.mkdirSync(host), parents);
    return this.resolve(path);
  }

  /** Sorted by name. */
  list(path: string): Entry[] {
    const place = this.touch(this.paths.place(path), 1);
    const mounts = place.path === WORKSPACE ? this.paths.mounts : [];
    const hidden = this.paths.hidden();
    const now = Date.now();
    const entries = at(place, (host) =>
      inFolder(host, (folder) => {
        const paths = new Map(fs.readdirSync(folder).map((name) => [name, join(folder, name)]));
        for (const { name, source } of mounts) paths.set(name, source);
        return [...paths].flatMap(([name, each]) => {
          const stats = fs.lstatSync(each, { throwIfNoEntry: false });
          const ofFile = stats?.isFile() && { size: stats.size, stamp: stampOf(stats, now) };
          return stats ? [{ name, kind: kindOf(stats), size: 0, ...ofFile }] : [];
        });
      }),
    );
    return entries
      .filter(({ name }) => !hidden.includes(`${place.path}/${name}`))
      .toSorted((left, right) => (left.name < right.name ? -1 : 1));
  }

  /** A link is removed itself, never what it points to. */
  remove(path: string, { recursive = false }: { recursive?: boolean } = {}): string {
    const place = this.detachable(path);
    const remove = (host: string): void => {
      if (!fs.lstatSync(host).isDirectory()) return fs.unlinkSync(host);
      if (recursive)
        inFolder(host, (folder) => fs.readdirSync(folder).forEach((name) => remove(join(folder, name))));
      fs.rmdirSync(host);
    };
    at(place, (host) => {
      fs.lstatSync(host);
      this.touch(place, Infinity);
      remove(host);
    });
    return place.path;
  }

  move(
    from: string,
    to: string,
    { overwrite = false }: { overwrite?: boolean } = {},
  ): { src: string; dst: string } {
    const [source, target] = [this.detachable(from), this.detachable(to)];
    at(source, (old) => {
      fs.lstatSync(old);
      const rename = (fresh: string): void => {
        if (!overwrite && fs.lstatSync(fresh, { throwIfNoEntry: false }))
          throw new Error(`${target.path} exists already`);
        fs.renameSync(old, fresh);
        for (const place of [source, target]) this.touch(place, Infinity);
      };
      at(target, rename, true);
    });
    return { src: source.path, dst: target.path };
  }

  private touch(place: Place, depth: number = 0): Place {
    if (!place.isMounted) this.onTouch?.({ path: place.names.join("/") || ".", depth });
    return place;
  }

  private writable(path: string, followsLast: boolean = true): Place {
    const place = this.paths.place(path, { followsLast });
    if (!place.isWritable) throw new Error(`${place.path} is mounted read-only`);
    return place;
  }

  private detachable(path: string): Place {
    const place = this.touch(this.writable(path, false));
    if (place.names.length === 0 || this.paths.hidden().some((secret) => pathBelow(place.path, secret)))
      throw new Error(`${place.path} itself cannot be moved, replaced or removed`);
    return place;
  }

  private open<T>(place: Place, flags: number, use: (file: number, stats: fs.Stats) => T): T {
    const open = (host: string): T => {
      // Without O_NONBLOCK, a named pipe would block the whole run.
      const file = fs.openSync(host, flags | O_NOFOLLOW | O_NONBLOCK);
      try {
        const stats = fs.fstatSync(file);
        if (!stats.isFile())
          throw new Error(`${place.path} is ${stats.isDirectory() ? "a folder, " : ""}not a file`);
        return use(file, stats);
      } finally {
        fs.closeSync(file);
      }
    };
    return at(this.touch(place), open, (flags & O_CREAT) !== 0);
  }
}

/** The system's errors are reworded, because they hold the host's path. */
function at<T>(place: Place, use: (hostPath: string) => T, makesFolders?: boolean): T {
  try {
    return reach(place, use, makesFolders);
  } catch (error) {
    const errno = error instanceof Error && "errno" in error ? Number(error.errno) : 0;
    const [code, reason] = getSystemErrorMap().get(errno) ?? [];
    if (code === "EXDEV")
      throw new Error(`${place.path} is on another disk. Write a copy there, then remove the original`, {
        cause: error,
      });
    throw reason ? new Error(`${place.path}: ${reason}`) : error;
  }
}

function kindOf(stats: fs.Stats): Entry["kind"] {
  if (stats.isSymbolicLink()) return "link";
  if (stats.isDirectory()) return "folder";
  return stats.isFile() ? "file" : "other";
}
