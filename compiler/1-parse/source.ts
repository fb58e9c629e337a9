import { LineCounter } from "yaml";
import { withLineFeeds } from "../../runtime/files/lines.js";

/** A file's text, without its byte order mark and carriage returns, so that output does not depend on the editor. */
export class SourceFile {
  readonly text: string;
  private lineCounter: LineCounter | undefined;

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
    const { line, col } = this.lines().linePos(offset);
    return { line, column: col };
  }

  /** A position past the end of its line is taken as that end. */
  offsetAt({ line, column }: Position): number {
    return this.startOf(line) + Math.min(column - 1, this.lineText(line).length);
  }

  lineText(line: number): string {
    return this.text.slice(this.startOf(line), this.startOf(line + 1)).replace(/\n$/, "");
  }

  private startOf(line: number): number {
    return this.lines().lineStarts[line - 1] ?? this.text.length;
  }

  private lines(): LineCounter {
    if (this.lineCounter) return this.lineCounter;
    this.lineCounter = new LineCounter();
    for (const { index } of `\n${this.text}`.matchAll(/\n/g)) this.lineCounter.addNewLine(index);
    return this.lineCounter;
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
