import type { Span } from "../../1-parse/source.js";
import { pathFrom } from "../../support/paths.js";

/** A span as reports show it: counted from 1, with an exclusive end. */
export interface Place {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly endLine: number;
  readonly endColumn: number;
}

export interface FormatOptions {
  /** Paths are relative to this folder. */
  readonly base: string;
  readonly color?: boolean;
}

export function placeOf({ file, start, end }: Span, base: string): Place {
  // A block's span runs on to the next line's indentation, which is trimmed here.
  const last = file.positionAt(start + file.text.slice(start, end).trimEnd().length);
  return {
    file: pathFrom(base, file.path),
    ...file.positionAt(start),
    endLine: last.line,
    endColumn: last.column,
  };
}
