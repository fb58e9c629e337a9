import { clearScreenDown, createInterface, moveCursor, type Interface } from "node:readline";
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
  private hasDraft = false;
  /** How far below its first row a draft has left the cursor. */
  private draftRows = 0;

  constructor(private readonly isJson: boolean) {
    this.isInteractive = process.stdin.isTTY && !isJson;
    const output = this.isInteractive ? process.stdout : undefined;
    this.reader = createInterface({ input: process.stdin, output, crlfDelay: Infinity });
    this.reader.on("SIGINT", () => process.kill(process.pid, "SIGINT"));
    // A line that is entered meanwhile would leave the draft above it.
    this.reader.on("line", () => {
      if (!this.hasDraft) return;
      moveCursor(process.stdout, 0, -this.draftRows - 1);
      clearScreenDown(process.stdout);
    });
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

  /** A draft is the prompt, which readline can erase as long as all of it is on the screen. */
  showDraft(replies: readonly string[]): void {
    const { columns, rows, isTTY } = process.stdout;
    if (!this.isInteractive || this.isClosed || !isTTY || process.env["TERM"] === "dumb") return;
    const half = Math.max(Math.floor(rows / 2) - 1, 1);
    const lines = rendered(replies)
      .slice((-half * columns) / 2)
      .split("\n");
    this.reader.setPrompt(lines.slice(-half).join("\n"));
    this.reader.prompt(true);
    this.hasDraft = replies.length > 0;
    this.draftRows = this.reader.getCursorPos().rows;
  }

  /** Anything that is printed below a draft would keep it from being erased. */
  eraseDraft(): void {
    if (this.hasDraft) this.showDraft([]);
  }

  show({ replies, error, approvals, isClosed }: Shown): void {
    if (this.isJson)
      return console.log(JSON.stringify({ bot: replies, error, approvals, closed: isClosed || undefined }));
    if (replies.length > 0) process.stdout.write(`${rendered(replies)}\n`);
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
    if (!this.isInteractive || this.isClosed) return;
    this.reader.setPrompt("you> ");
    this.reader.prompt(true);
  }
}

function rendered(replies: readonly string[]): string {
  return replies.map((reply) => `bot> ${printable(reply).replaceAll("\n", "\n     ")}`).join("\n");
}
