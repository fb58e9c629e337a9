/** A text of up to `limit` characters is kept whole. Of a longer one, the first `head` and the last `tail` are. */
export interface Clip {
  readonly limit: number;
  readonly head: number;
  readonly tail: number;
}

// A secret is masked only where it is whole, so a cut leaves no part of a word, unless the word is longer than any key.
const IN_WORD = /^[!#-~]{2}$/;
const LAST_WORD = /(?<=[^!#-~])[!#-~]{1,2000}$/;
const FIRST_WORD = /^[!#-~]{1,2000}(?=[^!#-~])/;

/** At most the first `length` UTF-16 units, with no character or word cut in two. */
export function startOf(text: string, length: number): string {
  const start = text.slice(0, length).replace(/\p{Surrogate}$/u, "");
  return IN_WORD.test(text.slice(length - 1, length + 1)) ? start.replace(LAST_WORD, "") : start;
}

/** As `startOf`, for the last units. */
export function endOf(text: string, length: number): string {
  const cut = text.length - length;
  if (cut <= 0) return text;
  const end = text.slice(cut).replace(/^\p{Surrogate}/u, "");
  return IN_WORD.test(text.slice(cut - 1, cut + 1)) ? end.replace(FIRST_WORD, "") : end;
}

/** A growing text that takes bounded memory, however much is added. */
export class Clipped {
  private start = "";
  private end = "";
  length = 0;

  constructor(private readonly clip: Clip) {}

  get isCut(): boolean {
    return this.length > this.clip.limit;
  }

  get text(): string {
    if (!this.isCut) return this.start;
    const head = startOf(this.start, this.clip.head);
    const tail = endOf(this.end, this.clip.tail);
    return `${head}\n[${this.length - head.length - tail.length} characters left out]\n${tail}`;
  }

  add(more: string | Clipped): this {
    const [start, end, length] =
      typeof more === "string" ? [more, more, more.length] : [more.start, more.end, more.length];
    this.start += start.slice(0, this.clip.limit - this.start.length);
    // One more character shows whether the tail starts inside a word.
    this.end = (this.end + end).slice(-this.clip.tail - 1);
    this.length += length;
    return this;
  }
}
