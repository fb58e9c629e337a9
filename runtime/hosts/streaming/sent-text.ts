/** An answer on its way to a client that cannot take text back. */
export class SentText {
  private sent = "";
  private written = "";

  constructor(private readonly send: (piece: string) => void) {}

  get isEmpty(): boolean {
    return this.sent === "";
  }

  /** Sends what `text` adds. Returns false if it contradicts what has been sent, as another attempt's text may. */
  growTo(text: string): boolean {
    if (!text.startsWith(this.sent)) return false;
    const piece = text.slice(this.sent.length);
    this.sent = text;
    if (piece) this.send(piece);
    return true;
  }

  /** A piece that follows a lost one is left for the whole answer to bring. */
  add({ offset, piece }: { offset: number; piece: string }): void {
    if (offset <= this.written.length) this.growTo((this.written = this.written.slice(0, offset) + piece));
  }
}

export const BROKEN_STREAM = "the model's reply broke off and was written again, so the text so far is void";
