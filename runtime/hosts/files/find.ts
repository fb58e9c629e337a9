import { lstatSync, readdirSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve, sep } from "node:path";
import picomatch from "picomatch";
import { CLUTTER } from "../../files/clutter.js";
import { orUndefined } from "../../files/or-undefined.js";
import type { Search } from "../../journal/entries.js";
import { UsageError } from "../exit.js";
import { nameFromBytes, readableName, systemPath } from "./system-paths.js";

export interface Found {
  /** Its path below the folder that was given, or its last part if it was named itself. */
  readonly name: string;
  readonly path: string;
  /** Whether a folder or a pattern gave it. */
  readonly isMatch: boolean;
}

export interface FindListener {
  /** Given each hidden file or folder that is left out. */
  readonly onHidden: (name: string) => void;
  readonly onSearch: (search: Search) => void;
}

/**
 * The files that a path, a folder, a pattern or a list of those stands for. Throws for a name or a pattern that matches
 * nothing, which is most likely misspelt.
 */
export function findFiles(written: string, from: string, listener: FindListener): Found[] {
  const search = (wanted: Search): Found[] => (listener.onSearch(wanted), filesOf(wanted, listener.onHidden));
  const path = locate(written, from);
  if (isFolder(path)) return search({ folder: path });
  if (exists(path)) return [{ name: basename(path), path, isMatch: false }];
  const parts = written.split(/,(?![^{]*\})/).map((part) => part.trim());
  if (parts.length > 1 && !parts.includes(""))
    return parts.flatMap((part) => findFiles(part, from, listener));
  const { isGlob, base, glob } = picomatch.scan(written.replaceAll(sep, "/"));
  if (!isGlob) throw new UsageError(`there is no file or folder "${written}"`);
  const found = search({ folder: locate(base || ".", from), glob });
  if (found.length === 0) throw new UsageError(`no file matches "${written}"`);
  return found;
}

export function filesOf({ folder, glob }: Search, onHidden: (name: string) => void = () => {}): Found[] {
  if (!isFolder(folder)) return [];
  if (glob === undefined) return filesBelow(folder, onHidden, Infinity);
  // Scanners write both `.pdf` and `.PDF`.
  const matches = picomatch(glob, { nocase: true, dot: true });
  const depth = glob.includes("**") ? Infinity : glob.split("/").length;
  const report = (name: string): void => void (matches(name) && onHidden(name));
  return filesBelow(folder, report, depth).filter(({ name }) => matches(name));
}

/** The same for every path to one entry of a folder. A link to a file is an entry of its own. */
export function identityOf(path: string): string {
  return join(orUndefined(() => realPathOf(dirname(path))) ?? dirname(path), basename(path));
}

/** A folder that cannot be listed counts as a file, which then cannot be read. */
function filesBelow(root: string, onHidden: (name: string) => void, depth: number): Found[] {
  const found: Found[] = [];
  const visit = (path: string, name: string, above: readonly string[]): void => {
    const entries =
      isFolder(path) && orUndefined(() => readdirSync(systemPath(path), "buffer").map(nameFromBytes));
    if (!entries) return void found.push({ name: name || basename(path), path, isMatch: true });
    const real = realPathOf(path);
    if (above.length >= depth || above.includes(real)) return;
    for (const entry of inOrder(entries.filter((each) => !CLUTTER.test(each)))) {
      const inner = readableName(name ? `${name}/${entry}` : entry);
      if (entry.startsWith(".")) onHidden(inner);
      else visit(join(path, entry), inner, [...above, real]);
    }
  };
  visit(root, "", []);
  return found;
}

function realPathOf(path: string): string {
  return nameFromBytes(realpathSync.native(systemPath(path), "buffer"));
}

/** `page2` comes before `page10`, on every machine and in every locale. */
function inOrder(names: readonly string[]): string[] {
  const keyed = names.map((name) => {
    const plain = name.normalize();
    return {
      name,
      key: `${plain.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(24, "0"))}\0${plain}`,
    };
  });
  return keyed.toSorted((a, b) => (a.key < b.key ? -1 : 1)).map(({ name }) => name);
}

function locate(written: string, from: string): string {
  if (written === "") throw new UsageError("its path is empty");
  // A shell does not expand `~` after the `=` of a flag.
  return resolve(from, written.replace(/^~(?=[\\/]|$)/, homedir));
}

export function exists(path: string): boolean {
  return orUndefined(() => lstatSync(systemPath(path))) !== undefined;
}

function isFolder(path: string): boolean {
  return orUndefined(() => statSync(systemPath(path)).isDirectory()) ?? false;
}
