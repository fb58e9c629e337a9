import { withLineFeeds } from "../../runtime/files/lines.js";

/** A file's text, without its byte order mark and carriage returns, so that output does not depend on the editor. */
export class SourceFile {
  readonly text: string;
  private lineStarts: number[] | undefined;

  constructor(
    readonly path: string,
    contents: string,
    /** Whether the file is past the limit on length, so that this is only its start. */
    readonly isTooLong: boolean = false,
  ) {
    this.text = withLineFeeds(contents.replace(/^\uFEFF/, ""));
  }

  span(start: number, end: number): Span {
    return { file: this, start, end };
  }

  positionAt(offset: number): Position {
    const starts = this.starts();
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
  }

  /** A position past the end of its line is taken as that end. */
  offsetAt({ line, column }: Position): number {
    return (this.starts()[line - 1] ?? this.text.length) + Math.min(column - 1, this.lineText(line).length);
  }

  lineText(line: number): string {
    const starts = this.starts();
    return this.text.slice(starts[line - 1] ?? this.text.length, starts[line]).replace(/\n$/, "");
  }

  private starts(): number[] {
    if (this.lineStarts) return this.lineStarts;
    const starts = [0];
    for (let end = this.text.indexOf("\n"); end >= 0; end = this.text.indexOf("\n", end + 1))
      starts.push(end + 1);
    return (this.lineStarts = starts);
  }
}

/** Offsets in UTF-16 units; `end` is exclusive. */
export interface Span {
  readonly file: SourceFile;
  readonly start: number;
  readonly end: number;
}

/** Both count from 1. */
export interface Position {
  readonly line: number;
  readonly column: number;
}

export function lineOf({ file, start }: Span): number {
  return file.positionAt(start).line;
}

export function textOf({ file, start, end }: Span): string {
  return file.text.slice(start, end);
}

export interface Named {
  readonly name: string;
  readonly span: Span;
}

/** By file, and then by place. */
export function compareSpans(a: Span, b: Span): number {
  return a.file.path === b.file.path ? a.start - b.start : a.file.path < b.file.path ? -1 : 1;
}
