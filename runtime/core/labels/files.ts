import { WORKSPACE } from "../config.js";
import type { FilePlace } from "../tool-labels.js";
import { collectionIn } from "../values/coerce.js";
import { isList, lookUp, type Value, type ValueMap } from "../values/value.js";
import { joinLabels, NO_LABEL, type Label } from "./label.js";

const ANYWHERE = "/";

/** The labels of the workspace's files, by the paths that calls really used. They only grow. */
export class FileLabels {
  /** Code can link any path to any other. */
  mayHaveLinks = false;
  private readonly written = new Map<string, Label>();
  private readonly running = new Set<readonly [paths: readonly string[], label: Label]>();

  read(paths: readonly string[]): Label {
    const running = [...this.running].flatMap(([all, label]) => all.map((path) => [path, label] as const));
    const found = paths.length > 0 ? [...this.written, ...running] : [];
    return joinLabels(...found.flatMap(([path, label]) => (this.overlaps(paths, path) ? label : [])));
  }

  write(paths: readonly string[], label: Label): void {
    for (const path of paths) this.written.set(path, joinLabels(this.written.get(path) ?? NO_LABEL, label));
  }

  /** Another branch can read what a call writes before that call has ended. */
  async during<T>(paths: readonly string[], label: Label, call: () => Promise<T>): Promise<T> {
    const entry = [paths, label] as const;
    this.running.add(entry);
    return await call().finally(() => this.running.delete(entry));
  }

  overlaps(paths: readonly string[], other: string): boolean {
    return paths.some((path) => this.mayHaveLinks || path.startsWith(other) || other.startsWith(path));
  }
}

export function pathsOf(places: readonly FilePlace[], given: ValueMap): string[] {
  return places.flatMap(({ parameter, fallback = "", below = "" }) => {
    const pathsIn = (value: Value): string[] => {
      if (typeof value !== "string") return isList(value) ? value.flatMap(pathsIn) : [ANYWHERE];
      // A tool that takes a list also takes it as text.
      return [collectionIn(value) ? ANYWHERE : pathKey(`${value || fallback || "."}/${below}`)];
    };
    return pathsIn((parameter === undefined ? undefined : lookUp(given, parameter)) ?? fallback);
  });
}

/** One spelling for all that name the same file on some system. A folder's is a prefix of those of its files. */
export function pathKey(path: string): string {
  const names = path.normalize().toLowerCase().split(/[\\/]/);
  if (names[0] === "" && `/${names.splice(0, 2)[1]}` !== WORKSPACE) return ANYWHERE;
  if (names.includes("..") || path.includes("*")) return ANYWHERE;
  return ["", ...names.filter((name) => name !== "" && name !== "."), ""].join("/");
}
