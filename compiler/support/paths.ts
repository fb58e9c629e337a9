import { basename, dirname, relative, sep } from "node:path";

/** The folder, and each one above it. */
export function ancestorsOf(folder: string): string[] {
  return folder === dirname(folder) ? [folder] : [folder, ...ancestorsOf(dirname(folder))];
}

/** A relative path that is the same on every system, with `/`. */
export function pathFrom(folder: string, path: string): string {
  return relative(folder, path).replaceAll(sep, "/");
}

/** Whether it is hidden or holds installed packages, so that a search of a project ignores it. */
export function isIgnoredPath(path: string): boolean {
  return /^(\.|node_modules$)/.test(basename(path));
}
