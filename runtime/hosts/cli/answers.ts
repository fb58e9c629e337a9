import { createInterface } from "node:readline";
import { Paused, type Effect } from "../../core/index.js";
import type { Progress } from "./progress.js";

/** Answers `input` steps from standard input, one question at a time. */
export class Answers {
  private lines: AsyncIterator<string> | undefined;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly progress: Progress) {}

  ask({ request: { prompt, hasDefault } }: Effect<"input">): Promise<string | null> {
    const answer = this.queue.then(async () => {
      this.lines ??= createInterface({ input: process.stdin, crlfDelay: Infinity })[Symbol.asyncIterator]();
      const next = this.lines.next();
      const line = await this.progress.whileAsking(prompt, next);
      if (line.done && !hasDefault) throw new Paused(`waiting for an answer to: ${prompt}`);
      return line.done ? null : line.value;
    });
    this.queue = answer.catch(() => {});
    return answer;
  }

  close(): void {
    if (this.lines) process.stdin.destroy();
  }
}
