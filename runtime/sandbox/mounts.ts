import { existsSync, lstatSync, mkdirSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, isAbsolute, join, parse, posix, relative, resolve, sep } from "node:path";
import { OUTPUTS, WORKSPACE } from "../core/index.js";

/** A file or folder of the user's, which tools see as `/workspace/<name>`. */
export interface Mount {
  /** A real path, with no link in it. */
  readonly source: string;
  readonly name: string;
  readonly isWritable: boolean;
}

/** Reads each `PATH[:NAME][:rw]`. */
export function parseMounts(written: readonly string[]): Mount[] {
  const mounts = written.map(parseMount);
  const taken = new Set([OUTPUTS]);
  for (const { name } of mounts) {
    if (taken.has(name)) throw new Error(`${WORKSPACE}/${name} is taken. Give another name, as in PATH:NAME`);
    taken.add(name);
  }
  return mounts;
}

function parseMount(written: string): Mount {
  const { root } = parse(written);
  const [, rest = "", given, mode] =
    /^(.*?)(?::([^:]+))??(?::(r[ow]))?$/s.exec(written.slice(root.length)) ?? [];
  const path = root + rest;
  if (!existsSync(path)) throw new Error(`there is no file or folder "${path}"`);
  const name = (given ?? basename(resolve(path))).replace(`${WORKSPACE}/`, "");
  if (/^\.{0,2}$|[\\/]/.test(name))
    throw new Error(`"${name}" is not a plain name. A mount appears as ${WORKSPACE}/NAME`);
  return { source: realPathOf(path), name, isWritable: mode === "rw" };
}

/** The path relative to a host folder, with `/` separators, or `undefined` if it is outside the folder. */
export function pathBelow(folder: string, path: string): string | undefined {
  const parts = relative(folder, path).split(sep);
  return parts[0] === ".." || isAbsolute(parts.join(sep)) ? undefined : parts.join("/");
}

/** For a path that may not exist yet, such as the run's folder. Each name is spelt as the disk has it. */
export function realPathOf(written: string): string {
  const path = resolve(written);
  return existsSync(path) ? realpathSync.native(path) : join(realPathOf(dirname(path)), basename(path));
}

export interface Mask {
  /** As processes see it. */
  readonly path: string;
  readonly isFolder: boolean;
}

/** What to cover when the host's `source` is shown at `target`. A secret that is itself the source was asked for. */
export function masksFor(source: string, target: string, secrets: readonly string[]): Mask[] {
  const present = new Set(secrets.filter((path) => existsSync(path)).map(realPathOf));
  const inside = [...present].filter((path) => pathBelow(source, path));
  return inside
    .filter((path) => !inside.some((other) => pathBelow(other, path)))
    .map((path) => ({
      path: `${target}/${pathBelow(source, path)}`,
      isFolder: statSync(path).isDirectory(),
    }));
}

export interface Bind {
  readonly source: string;
  readonly path: string;
  readonly isWritable: boolean;
}

/** What a sandbox lays over its file system, in this order, to show the workspace and the mounts. */
export function layersOf(
  workspace: string,
  mounts: readonly Mount[],
  secrets: readonly string[],
): { binds: Bind[]; masks: Mask[] } {
  const binds = new Map<string, Bind>();
  const masks = [{ source: workspace, name: "", isWritable: true }, ...mounts].flatMap(
    ({ source, name, isWritable }) => {
      const top = posix.join(WORKSPACE, name);
      const bind = (path: string): unknown =>
        binds.set(path, { source: join(source, path.slice(top.length)), path, isWritable });
      const covered = masksFor(source, top, secrets);
      bind(top);
      // A folder above a secret is bound too, or renaming it would take the secret out from under its mask.
      for (const { path } of covered)
        for (const { index } of path.matchAll(/\//g)) if (index > top.length) bind(path.slice(0, index));
      return covered;
    },
  );
  return { binds: [...binds.values()], masks };
}

/** Makes the places that mounts are laid over. A link left in one would lead the mount elsewhere. */
export function makeMountPoints(workspace: string, mounts: readonly Mount[]): void {
  mkdirSync(workspace, { recursive: true, mode: 0o700 });
  for (const { source, name } of mounts) {
    const point = join(workspace, name);
    if (lstatSync(point, { throwIfNoEntry: false })?.isSymbolicLink()) rmSync(point);
    if (existsSync(point)) continue;
    if (statSync(source).isDirectory()) mkdirSync(point);
    else writeFileSync(point, "", { flag: "wx" });
  }
}
