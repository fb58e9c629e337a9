import { basename, resolve } from "node:path";
import type { FileReader } from "../../../compiler/1-parse/sources.js";
import { isIgnoredPath } from "../../../compiler/support/paths.js";
import type { Completion } from "./item.js";

/** The files and folders that may follow the last `/` of `typed`, seen from any of the `bases`. */
export function pathsFrom(
  reader: FileReader,
  bases: readonly string[],
  typed: string,
  isWanted: (path: string) => boolean,
): Completion[] {
  const folder = typed.slice(0, typed.lastIndexOf("/") + 1);
  return [...new Set(bases)]
    .flatMap((base) => reader.list(resolve(base, folder)))
    .filter((path) => !isIgnoredPath(path))
    .flatMap((path): Completion[] => {
      if (isWanted(path)) return [{ label: basename(path), kind: "file" }];
      return reader.list(path).length > 0 ? [{ label: `${basename(path)}/`, kind: "folder", rank: 1 }] : [];
    });
}
