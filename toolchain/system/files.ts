import { spawnSync } from "node:child_process";
import {
  chmodSync,
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isPromptPart, isYamlPath, type FileReader } from "../../compiler/1-parse/sources.js";
import type { InputFile } from "../../compiler/project.js";
import { ancestorsOf, isIgnoredPath } from "../../compiler/support/paths.js";
import { decode, unicodeEncodingOf } from "../../runtime/files/encoding.js";
import { renameOver } from "../../runtime/files/portable.js";
import { MAX_FILE_LENGTH } from "../../runtime/files/yaml.js";
import { UsageError } from "../../runtime/hosts/exit.js";

/** How far above a module its callers are looked for, outside a git repository. */
const LEVELS_ABOVE = 3;

export const disk: FileReader = {
  read: (path) => unlessUnreadable(() => textAt(path)),
  readBytes: (path) => unlessUnreadable(() => readFileSync(path)),
  list: (folder) =>
    unlessUnreadable(() =>
      readdirSync(folder)
        .toSorted()
        .map((name) => join(folder, name)),
    ) ?? [],
};

/** A character has at most three bytes, so this much of a file shows that it is too long. */
const MAX_BYTES_READ = 3 * (MAX_FILE_LENGTH + 2);

function textAt(path: string): string | undefined {
  const stats = statSync(path);
  if (!stats.isFile()) return undefined;
  if (stats.size <= MAX_BYTES_READ) return textIn(readFileSync(path), path);
  const [file, start] = [openSync(path, "r"), Buffer.alloc(MAX_BYTES_READ)];
  readSync(file, start);
  closeSync(file);
  return start.toString();
}

/** Windows saves text as UTF-16 in some editors and shells. A program is refused then, since the tools that edit it write UTF-8. */
export function textIn(bytes: Buffer, path: string): string {
  const encoding = isPromptPart(path) ? unicodeEncodingOf(bytes) : undefined;
  return encoding?.startsWith("utf-16") ? decode(bytes, encoding) : bytes.toString();
}

/** Replaces the file atomically, and keeps its permissions. */
export function write(path: string, text: string | Uint8Array, { flush = false } = {}): void {
  mkdirSync(dirname(path), { recursive: true });
  const mode = statSync(path, { throwIfNoEntry: false })?.mode;
  const draft = `${path}.${crypto.randomUUID()}.tmp`;
  try {
    writeFileSync(draft, text, { flag: "wx", flush, mode });
    if (mode !== undefined) chmodSync(draft, mode);
    renameOver(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

export function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
}

/** A folder means every YAML file in it, apart from those of hidden folders and installed packages. */
export function inputsAt(paths: readonly string[]): InputFile[] {
  return paths.flatMap((written) => {
    const path = resolve(written);
    if (!existsSync(path)) throw new UsageError(`there is no file or folder ${written}`);
    return isFolder(path) ? yamlFilesUnder(path).map((file) => ({ path: file, root: path })) : [alone(path)];
  });
}

/** The files that might call the given ones: those of their git repository, and those in the folders above them. */
export function neighboursOf(paths: readonly string[]): InputFile[] {
  const folders = new Set(paths.map((path) => (isFolder(path) ? resolve(path) : dirname(resolve(path)))));
  const repositories = new Set([...folders].map(repositoryOf));
  const tracked = [...repositories].flatMap((root) => (root === undefined ? [] : yamlFilesKnownToGit(root)));
  const above = [...folders]
    .flatMap((folder) => ancestorsOf(folder).slice(0, LEVELS_ABOVE + 1))
    .flatMap((folder) => disk.list(folder).filter(isYamlPath));
  return [...new Set([...tracked, ...above])].map(alone);
}

/** The root of the git repository that a folder is in. */
export function repositoryOf(folder: string): string | undefined {
  return ancestorsOf(folder).find((above) => existsSync(join(above, ".git")));
}

function alone(path: string): InputFile {
  return { path, root: dirname(path) };
}

function yamlFilesUnder(folder: string): string[] {
  const entries = readdirSync(folder, { withFileTypes: true }).toSorted((a, b) => (a.name < b.name ? -1 : 1));
  return entries.flatMap((entry) => {
    if (isIgnoredPath(entry.name)) return [];
    const path = join(folder, entry.name);
    return entry.isDirectory() ? yamlFilesUnder(path) : [path].filter(isYamlPath);
  });
}

function yamlFilesKnownToGit(root: string): string[] {
  const { stdout } = spawnSync(
    "git",
    ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "*.yaml", "*.yml"],
    { cwd: root, encoding: "utf8" },
  );
  return (stdout ?? "")
    .split("\0")
    .filter(isYamlPath)
    .map((path) => join(root, path));
}

function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
