import { crc32 } from "node:zlib";

/** The journal cannot be used, and has been left as it is. */
export class JournalError extends Error {
  override name = "JournalError";
}

export const FORMAT = 2;

const SEAL_LENGTH = ',"sum":"00000000"}'.length;

/** Ends a JSON object with a checksum that continues from the line before, so that a lost line is detected too. */
export function withChecksum(json: string, previousSum: number): { text: string; sum: number } {
  const body = json.slice(0, -1);
  const sum = crc32(body, previousSum);
  return { text: `${body}${checksumField(sum)}\n`, sum };
}

export interface Lines {
  readonly format: number;
  readonly texts: readonly string[];
  readonly sum: number;
  /** Where the last whole line ends. What follows was torn by a crash. */
  readonly size: number;
}

/** With `before`, the bytes follow those lines. */
export function splitLines(bytes: Buffer, path: string, before?: Pick<Lines, "format" | "sum">): Lines {
  const format = before?.format ?? formatOf(bytes, path);
  let [sum, size] = [before?.sum ?? 0, 0];
  const texts: string[] = [];
  for (let end; (end = bytes.indexOf("\n", size)) >= 0;) {
    // A recorded run that is kept in git may come back with other line endings.
    const line = bytes.subarray(size, bytes[end - 1] === 13 ? end - 1 : end);
    const text = line.toString();
    sum = crc32(line.subarray(0, -SEAL_LENGTH), sum);
    if (!text.endsWith(checksumField(sum)))
      throw new JournalError(
        `${path} is damaged at line ${texts.length + 1}: the line is not as it was written, or the one before it is missing. The file is left as it is. Its first ${texts.length} lines are intact.`,
      );
    texts.push(text);
    size = end + 1;
  }
  if (size === 0 && !before) throw new JournalError(`${path} is damaged: its first line is incomplete`);
  return { format, texts, sum, size };
}

function formatOf(bytes: Buffer, path: string): number {
  const [, format] = /^\{"format":(\d+),/.exec(bytes.toString("utf8", 0, 32)) ?? [];
  if (format === undefined) throw new JournalError(`${path} is not a spexc journal, or is damaged at line 1`);
  if (Number(format) > FORMAT)
    throw new JournalError(
      `${path} has format ${format}, which needs a newer spexc: this one reads up to ${FORMAT}`,
    );
  return Number(format);
}

function checksumField(sum: number): string {
  return `,"sum":"${sum.toString(16).padStart(8, "0")}"}`;
}
