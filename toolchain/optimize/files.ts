/** A candidate as changes to the author's files. */

import { accessSync, constants, existsSync, readFileSync } from "node:fs";
import { createTwoFilesPatch, diffArrays, FILE_HEADERS_ONLY } from "diff";
import { pathFrom } from "../../compiler/support/paths.js";
import { unicodeEncodingOf } from "../../runtime/files/encoding.js";
import { realPathOf } from "../../runtime/sandbox/mounts.js";
import { write } from "../system/files.js";
import type { Project, Version } from "./project.js";

const MARK = "\uFEFF";

export interface ChangedFile {
  /** From the current folder. */
  readonly path: string;
  /** Absent for a new file. */
  readonly before?: string;
  readonly text: string;
}

/** New files come first, so that no file is written before one that it names. */
export function changedFiles(project: Project, { files }: Version): ChangedFile[] {
  return [...files]
    .map(([path, text]) => {
      const before = project.textAt(path);
      return { path: pathFrom(process.cwd(), path), before, text: savedLike(text, before ?? "") };
    })
    .toSorted((a, b) => Number(a.before !== undefined) - Number(b.before !== undefined));
}

export function diffOf(files: readonly ChangedFile[]): string {
  return files
    .map(({ path, before, text }) => {
      const old = before === undefined ? "/dev/null" : `a/${path}`;
      const options = { context: 3, headerOptions: FILE_HEADERS_ONLY };
      return createTwoFilesPatch(old, `b/${path}`, before ?? "", text, undefined, undefined, options);
    })
    .join("");
}

/** Throws before it writes anything if a file of the program has changed since the search began, or is read-only. */
export function writeFiles(project: Project, files: readonly ChangedFile[]): void {
  const [changed] = project.changedOnDisk();
  if (changed !== undefined)
    throw new Error(
      `${pathFrom(process.cwd(), changed)} has changed since the search began, so nothing was written. Run the command again: it pays only for the requests that differ`,
    );
  for (const { path, before } of files) if (before !== undefined) accessSync(path, constants.W_OK);
  for (const { path, text } of files) write(realPathOf(path), encodedLike(text, path), { flush: true });
}

/** With the file's byte order mark, and each unchanged line with its own ending. */
function savedLike(text: string, before: string): string {
  const mark = before.startsWith(MARK) ? MARK : "";
  const linesOf = (whole: string): string[] => whole.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? [];
  const old = linesOf(before.slice(mark.length));
  const ending = /\r\n?|\n/.exec(before)?.[0] ?? "\n";
  const parts = diffArrays(
    old.map((line) => line.replace(/\r\n?$/, "\n")),
    linesOf(text),
  );
  const lines = parts.flatMap(({ added, removed, value }) => {
    if (added) return value.map((line) => line.replace("\n", ending));
    const own = old.splice(0, value.length);
    return removed ? [] : own;
  });
  return mark + lines.join("");
}

/** A prompt may be UTF-16. */
function encodedLike(text: string, path: string): Buffer {
  const encoding = existsSync(path) ? unicodeEncodingOf(readFileSync(path)) : undefined;
  if (!encoding?.startsWith("utf-16")) return Buffer.from(text);
  const bytes = Buffer.from(MARK + text, "utf16le");
  return encoding === "utf-16be" ? bytes.swap16() : bytes;
}
