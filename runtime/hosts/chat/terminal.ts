import { createInterface, type Interface } from "node:readline";
import { printable } from "../display.js";
import type { Reply } from "./options.js";

export type Shown = Pick<Reply, "replies" | "error" | "approvals" | "isClosed">;

/** A conversation's side of the standard streams: a person at a terminal, or a program that writes lines. */
export class Terminal {
  readonly isInteractive: boolean;
  private readonly reader: Interface;
  /** Taken at once, so that no line is lost while the chatbot starts. */
  private readonly lines: NodeJS.AsyncIterator<string>;
  private isClosed = false;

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

  show({ replies, error, approvals, isClosed }: Shown): void {
    if (this.isJson)
      return console.log(JSON.stringify({ bot: replies, error, approvals, closed: isClosed || undefined }));
    for (const reply of replies) console.log(`bot> ${printable(reply).replaceAll("\n", "\n     ")}`);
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
