export interface Hunk {
  /** Where the patch says that the old lines start, from 0. */
  readonly line?: number;
  /** Text of a line above the hunk, which a patch with no line numbers may give. */
  readonly anchor?: string;
  /** How many old and new lines its header claims. */
  readonly counts?: readonly number[];
  readonly rows: { readonly sign: string; readonly text: string }[];
  /** Present if the patch says whether the new file ends with a line feed. */
  endsWithNewline?: boolean;
}

/** `from` is absent for a new file, and `to` for a deleted one. */
export interface FilePatch {
  readonly from?: string;
  to?: string;
  readonly hunks: Hunk[];
}

/**
 * Reads a unified diff, or the `*** Update File:` format that some models write. The counts in `@@` lines need not be
 * right, because models get them wrong.
 */
export function parsePatch(text: string): FilePatch[] {
  const lines = text.replace(/(\r?\n)+$/, "").split(/\r?\n/);
  const files: FilePatch[] = [];
  let hunk: Hunk | undefined;
  const startHunk = (place: Omit<Hunk, "rows">): Hunk => {
    const started = { ...place, rows: [] };
    files.at(-1)?.hunks.push(started);
    return started;
  };
  for (let index = 0; index < lines.length; index += 1) {
    const [line = "", next = "", third = ""] = lines.slice(index, index + 3);
    const [, verb, path] = /^\*\*\* (Add File|Update File|Delete File|Move to): (.+)$/.exec(line) ?? [];
    const file = files.at(-1);
    if (
      line.startsWith("--- ") &&
      next.startsWith("+++ ") &&
      third.startsWith("@@") &&
      !lacksLastPair(hunk)
    ) {
      files.push({ ...pathsIn(line, next), hunks: [] });
      index += 1;
    } else if (verb === "Move to" && file) {
      file.to = path;
    } else if (verb) {
      files.push({
        from: verb === "Add File" ? undefined : path,
        to: verb === "Delete File" ? undefined : path,
        hunks: [],
      });
      hunk = verb === "Delete File" ? undefined : startHunk({});
    } else if (line.startsWith("@@") && file) {
      hunk = startHunk(placeIn(line));
    } else if (line.startsWith("\\") && hunk) {
      hunk.endsWithNewline = hunk.rows.at(-1)?.sign === "-";
    } else if (/^([ +-]|$)/.test(line) && hunk) {
      hunk.rows.push({ sign: line[0] ?? " ", text: line.slice(1) });
    } else if (
      /^(rename from|copy from|GIT binary patch|Binary files) ?/.test(line) ||
      (hunk && !/^(diff |Index: |\*\*\* |```)/.test(line))
    ) {
      throw new Error(`line ${index + 1} of the patch cannot be applied: ${line}`);
    } else {
      hunk = undefined;
    }
  }
  if (files.length === 0)
    throw new Error(
      "the file holds no patch. Write a unified diff, with --- and +++ lines above its first @@",
    );
  return files.map((file) => ({ ...file, hunks: file.hunks.flatMap(trimmed) }));
}

function pathsIn(...headers: [old: string, fresh: string]): Pick<FilePatch, "from" | "to"> {
  const [from, to] = headers
    .map((header) => header.slice(4).replace(/\t.*/, ""))
    .map((path) => (path === "/dev/null" ? undefined : path));
  const isFromGit = (from?.startsWith("a/") ?? true) && (to?.startsWith("b/") ?? true);
  if (isFromGit) return { from: from?.slice(2), to: to?.slice(2) };
  // `diff x.orig x` names two files, and means the second.
  return { from: from && (to ?? from), to };
}

function placeIn(header: string): Omit<Hunk, "rows"> {
  const [, start, old = "1", fresh = "1"] = /^@@ -(\d+)(?:,(\d+))?(?: \+\d+(?:,(\d+))?)?/.exec(header) ?? [];
  if (start !== undefined)
    return { line: Number(start) - (old === "0" ? 0 : 1), counts: [old, fresh].map(Number) };
  return {
    anchor:
      header
        .replaceAll(/^@@|@@$/g, "")
        .replace(/^\s*\.\.\.\s*$/, "")
        .trim() || undefined,
  };
}

/** Whether a hunk is one old and one new line short, so that what looks like a file's header is its end. */
function lacksLastPair({ rows, counts }: Hunk = { rows: [] }): boolean {
  return ["+", "-"].every(
    (other, side) => rows.filter(({ sign }) => sign !== other).length + 1 === counts?.[side],
  );
}

/** Blank lines after a hunk only set it apart from the next. */
function trimmed(hunk: Hunk): Hunk[] {
  const rows = hunk.rows.slice(0, hunk.rows.findLastIndex(({ sign, text }) => sign + text !== " ") + 1);
  return rows.length > 0 ? [{ ...hunk, rows }] : [];
}
