/** A text of up to `limit` characters is kept whole. Of a longer one, the first `head` and the last `tail` are. */
export interface Clip {
  readonly limit: number;
  readonly head: number;
  readonly tail: number;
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
    const head = this.start.slice(0, this.clip.head).replace(/\p{Surrogate}$/u, "");
    const tail = this.end.replace(/^\p{Surrogate}/u, "");
    return `${head}\n[${this.length - head.length - tail.length} characters left out]\n${tail}`;
  }

  add(more: string | Clipped): this {
    const [start, end, length] =
      typeof more === "string" ? [more, more, more.length] : [more.start, more.end, more.length];
    this.start += start.slice(0, this.clip.limit - this.start.length);
    this.end = (this.end + end).slice(-this.clip.tail);
    this.length += length;
    return this;
  }
}
