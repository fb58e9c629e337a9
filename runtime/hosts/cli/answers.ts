import { once } from "node:events";
import pLimit from "p-limit";
import { choicesOf, readAnswer } from "../../journal/answers.js";
import type { Question } from "../../journal/entries.js";
import { loadWaits } from "../waits/load.js";
import type { Progress } from "./progress.js";

/** Answers questions from standard input, one at a time. */
export class Answers {
  private lines: AsyncIterator<string> | undefined;
  /** A line stays here until a question takes it. */
  private next: Promise<IteratorResult<string>> | undefined;
  private hasEnded = false;
  private readonly inTurn = pLimit(1);

  constructor(private readonly progress: Progress) {}

  /** Undefined at the end of input. */
  ask(question: Question, signal: AbortSignal | undefined): Promise<string | undefined> {
    const prompt =
      question.about === "input" ? question.prompt : `${question.prompt} [${choicesOf(question)}]`;
    return this.inTurn(async () => {
      for (;;) {
        if (this.hasEnded || signal?.aborted) return undefined;
        const line = await this.progress.whileAsking(prompt, this.peek(signal));
        if (line === undefined) return undefined;
        const problem = !globalThis.SPEXC_NO_WAITS && (await loadWaits())?.answerMismatch(question, line);
        if (problem) this.progress.say(`error: ${problem}`);
        const answer = problem ? undefined : readAnswer(question, line);
        // A piped line that is no answer to this question may be meant for a later one.
        if (answer === undefined && !process.stdin.isTTY) return undefined;
        this.next = undefined;
        if (answer !== undefined) return answer;
      }
    });
  }

  close(): void {
    if (this.lines) process.stdin.destroy();
  }

  private async peek(signal: AbortSignal | undefined): Promise<string | undefined> {
    const { createInterface } = await import("node:readline");
    this.lines ??= createInterface({ input: process.stdin, crlfDelay: Infinity })[Symbol.asyncIterator]();
    this.next ??= this.lines.next();
    if (signal?.aborted) return undefined;
    const done = new AbortController();
    const stopped = signal ? [once(signal, "abort", { signal: done.signal }).then(() => undefined)] : [];
    const line = await Promise.race([this.next, ...stopped]).finally(() => done.abort());
    this.hasEnded = line?.done === true;
    return line?.done === false ? line.value.replace(/^\uFEFF/, "") : undefined;
  }
}
