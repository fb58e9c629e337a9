import { createInterface, type Interface } from "node:readline";
import { printable } from "../display.js";
import { SentText } from "../streaming/sent-text.js";
import type { Reply } from "./options.js";

export type Shown = Pick<Reply, "replies" | "error" | "approvals" | "isClosed">;

/** A conversation's side of the standard streams: a person at a terminal, or a program that writes lines. */
export class Terminal {
  readonly isInteractive: boolean;
  private readonly reader: Interface;
  /** Taken at once, so that no line is lost while the chatbot starts. */
  private readonly lines: NodeJS.AsyncIterator<string>;
  private isClosed = false;
  private written = newText();

  constructor(private readonly isJson: boolean) {
    this.isInteractive = process.stdin.isTTY && !isJson;
    const output = this.isInteractive ? process.stdout : undefined;
    this.reader = createInterface({ input: process.stdin, output, crlfDelay: Infinity, prompt: "you> " });
    this.reader.on("SIGINT", () => process.kill(process.pid, "SIGINT"));
    this.lines = this.reader[Symbol.asyncIterator]();
  }

  async *messages(): AsyncGenerator<string> {
    this.prompt();
    for await (const line of this.lines) {
      if (this.isClosed) return;
      if (this.isJson || line.trim() !== "") yield line.replace(/^\uFEFF/, "");
      this.prompt();
    }
  }

  /** A program that reads the output gets only whole replies. */
  showDraft(replies: readonly string[]): void {
    if (this.isInteractive) this.written.growTo(rendered(replies));
  }

  show({ replies, error, approvals, isClosed }: Shown): void {
    if (this.isJson)
      return console.log(JSON.stringify({ bot: replies, error, approvals, closed: isClosed || undefined }));
    const { written } = this;
    this.written = newText();
    const text = replies.length > 0 ? `${rendered(replies)}\n` : "";
    if (!written.growTo(text)) process.stdout.write(` [broken off]\n${text}`);
    if (this.isInteractive && isClosed) this.close();
  }

  /** Shows what a timer says, above whatever the person has typed so far. */
  interject(shown: Shown): void {
    process.stdout.write("\r\x1b[K");
    this.show(shown);
    this.prompt();
  }

  close(): void {
    this.isClosed = true;
    this.reader.close();
    process.stdin.destroy();
  }

  private prompt(): void {
    if (this.isInteractive && !this.isClosed) this.reader.prompt(true);
  }
}

function newText(): SentText {
  return new SentText((piece) => process.stdout.write(piece));
}

function rendered(replies: readonly string[]): string {
  return replies.map((reply) => `bot> ${printable(reply).replaceAll("\n", "\n     ")}`).join("\n");
}
