const WHITESPACE = /\s*/y;

/** Deeper text is not read, so that no reply can exhaust the stack. */
export const MAX_DEPTH = 200;

/** A position in a text, for the parsers of Python literals and of a model's JSON. Patterns must be sticky. */
export class Cursor {
  constructor(
    readonly text: string,
    public position: number = 0,
    /** Skipped like whitespace. */
    private readonly comment?: RegExp,
  ) {}

  match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.position;
    const found = pattern.exec(this.text)?.[0];
    this.position += found?.length ?? 0;
    return found;
  }

  skipWhitespace(): void {
    do this.match(WHITESPACE);
    while (this.comment && this.match(this.comment) !== undefined);
  }

  /** Consumes this character if it comes next. */
  take(character: string): boolean {
    this.skipWhitespace();
    if (this.text[this.position] !== character) return false;
    this.position += 1;
    return true;
  }

  /** Reads items separated by commas, up to `close`. A trailing comma is allowed. */
  sequence<T>(close: string, read: () => T | undefined): T[] | undefined {
    const items: T[] = [];
    while (!this.take(close)) {
      const item = read();
      if (item === undefined) return undefined;
      items.push(item);
      if (!this.take(",")) return this.take(close) ? items : undefined;
    }
    return items;
  }
}
