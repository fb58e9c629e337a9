import type { Span } from "../../compiler/1-parse/source.js";

export interface Edit {
  readonly span: Span;
  readonly text: string;
}

/** The new text of each file that is edited, by its path. The edits must not overlap. */
export function applyEdits(edits: readonly Edit[]): Map<string, string> {
  const texts = new Map<string, string>();
  for (const file of new Set(edits.map(({ span }) => span.file))) {
    const own = edits
      .filter(({ span }) => span.file === file)
      .toSorted((a, b) => a.span.start - b.span.start);
    const parts = own.map(
      ({ span, text }, index) => text + file.text.slice(span.end, own[index + 1]?.span.start),
    );
    texts.set(file.path, file.text.slice(0, own[0]?.span.start) + parts.join(""));
  }
  return texts;
}
