import { shortHash } from "./hash.js";

/** Parts that are already stored: the number of the first, from 0, and how many follow on. */
export type Span = [first: number, count: number];

/** V8 hashes a very long string by its length alone, which would make look-ups slow. */
const MAX_KEY_LENGTH = 4096;

/** Numbers things in the order in which a journal first holds them, so that each is stored once. */
export class Parts<Part, Stored> {
  private readonly all: Part[] = [];
  private readonly numbers = new Map<string, number>();
  private indexed = 0;

  constructor(
    /** Equal for parts that are the same. */
    private readonly identify: (part: Part) => string,
  ) {}

  add(part: Part): void {
    this.all.push(part);
  }

  at(number: number): Part {
    const part = this.all[number];
    if (part === undefined) throw new Error(`part ${number} is not stored`);
    return part;
  }

  numberOf(part: Part): number | undefined {
    // A reader never asks, so it never pays for the index.
    for (; this.indexed < this.all.length; this.indexed += 1) {
      const key = this.keyOf(this.at(this.indexed));
      if (!this.numbers.has(key)) this.numbers.set(key, this.indexed);
    }
    return this.numbers.get(this.keyOf(part));
  }

  store(parts: readonly Part[], write: (part: Part) => Stored): (Stored | Span)[] {
    const items: (Stored | Span)[] = [];
    for (const part of parts) {
      const number = this.numberOf(part);
      const last = items.at(-1);
      if (number === undefined) {
        this.add(part);
        items.push(write(part));
      } else if (isSpan(last) && last[0] + last[1] === number) last[1] += 1;
      else items.push([number, 1]);
    }
    return items;
  }

  load(items: readonly (Stored | Span)[], read: (stored: Stored) => Part): Part[] {
    return items.flatMap((item) => {
      if (isSpan(item)) return this.all.slice(item[0], item[0] + item[1]);
      const part = read(item);
      this.add(part);
      return [part];
    });
  }

  private keyOf(part: Part): string {
    const identity = this.identify(part);
    return identity.length > MAX_KEY_LENGTH ? shortHash(identity) : identity;
  }
}

function isSpan(item: unknown): item is Span {
  return Array.isArray(item);
}
