import { closeSync, constants, existsSync, mkdirSync, openSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { orUndefined } from "../files/or-undefined.js";
import { folded, isSpecialOnWindows } from "../files/portable.js";
import { WORKSPACE } from "../core/index.js";
import { layersOf, pathBelow, type Mount } from "./mounts.js";

const MAX_LINKS = 40;
const CAN_PIN = process.platform === "linux" && existsSync("/proc/self/fd");

/** A place in the workspace, reached with no link on the way. */
export interface Place {
  /** As the model sees it. */
  readonly path: string;
  /** The host path of the workspace or of a mount, and the names that lead on from there. */
  readonly base: string;
  readonly names: readonly string[];
  readonly isWritable: boolean;
  readonly isMounted?: true;
}

/** Turns the paths that a model writes into places, and refuses any that leaves the workspace. */
export class Paths {
  constructor(
    private readonly folder: string,
    readonly mounts: readonly Mount[],
    private readonly secrets: readonly string[],
  ) {}

  /** Links are followed as a process in the sandbox would follow them, so one to `/workspace/a` works. */
  place(written: string, { followsLast = true }: { followsLast?: boolean } = {}): Place {
    if (written.includes("\0")) throw new Error("a path cannot hold a null character");
    const outside = (): Error => new Error(`${written} is outside the workspace, ${WORKSPACE}`);
    let reached: string[] = [];
    const remaining: string[] = [];
    const follow = (path: string): void => {
      const parts = path
        .split(process.platform === "win32" ? /[\\/]/ : "/")
        .filter((part) => part !== "" && part !== ".");
      if (path.startsWith("/") && `/${parts.shift()}` !== WORKSPACE) throw outside();
      if (path.startsWith("/")) reached = [];
      remaining.unshift(...parts);
    };
    follow(written);
    for (let links = 0, name = remaining.shift(); name !== undefined; name = remaining.shift()) {
      if (name === "..") {
        if (reached.pop() === undefined) throw outside();
        continue;
      }
      if (process.platform === "win32" && isSpecialOnWindows(name))
        throw new Error(`${name} is not a name that a file can have on Windows`);
      const target = remaining.length > 0 || followsLast ? linkAt(this.at([...reached, name])) : undefined;
      if (target === undefined) reached.push(name);
      else if ((links += 1) > MAX_LINKS) throw new Error(`${written} is a loop of links`);
      else follow(this.asSeen(target));
    }
    const place = this.at(reached);
    if (this.hidden().some((path) => pathBelow(folded(path), folded(place.path)) !== undefined))
      throw new Error(`${written} may hold keys or journals, so tools cannot reach it`);
    return place;
  }

  /** The secrets that lie inside mounts, as the model would see them. */
  hidden(): string[] {
    return layersOf(this.folder, this.mounts, this.secrets).masks.map(({ path }) => path);
  }

  private at(names: readonly string[]): Place {
    const path = [WORKSPACE, ...names].join("/");
    const mount = this.mounts.find(({ name }) => name === names[0]);
    return mount
      ? { path, base: mount.source, names: names.slice(1), isWritable: mount.isWritable, isMounted: true }
      : { path, base: this.folder, names, isWritable: true };
  }

  /** With no sandbox, a process writes links with the host's path. */
  private asSeen(target: string): string {
    const below = target.startsWith("/") ? pathBelow(this.folder, target) : undefined;
    return below === undefined ? target : `${WORKSPACE}/${below}`;
  }
}

/**
 * Calls `use` with a host path to the place. Code in the sandbox could swap a folder for a link at any moment, so on
 * Linux each folder on the way is held open, and the path leads through its descriptor.
 */
export function reach<T>(
  { base, names }: Place,
  use: (hostPath: string) => T,
  makesFolders: boolean = false,
): T {
  const descend = (path: string, [name, ...rest]: readonly string[]): T => {
    if (name === undefined) return use(path);
    if (makesFolders && !existsSync(path)) mkdirSync(path, { recursive: path === base });
    return inFolder(path, (folder) => descend(join(folder, name), rest));
  };
  return descend(base, names);
}

export function inFolder<T>(path: string, use: (folder: string) => T): T {
  if (!CAN_PIN) return use(path);
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_DIRECTORY | constants.O_NOFOLLOW);
  try {
    return use(`/proc/self/fd/${descriptor}`);
  } finally {
    closeSync(descriptor);
  }
}

function linkAt(place: Place): string | undefined {
  return orUndefined(() => reach(place, (path) => readlinkSync(path)));
}
