import type { RunEvent, StepInfo } from "../../core/index.js";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const MOST_LIVE_LINES = 8;
const MARKS = { done: "✓", failed: "✗", interrupted: "-" };

/** A line for each finished step. On a terminal, the steps under way have live lines below those. */
export class Progress {
  private readonly running = new Map<StepInfo, number>();
  private readonly timer: NodeJS.Timeout | undefined;
  private liveLines = 0;
  private isAsking = false;

  constructor(private readonly stream: NodeJS.WriteStream) {
    if (stream.isTTY) this.timer = setInterval(() => this.draw(""), 100).unref();
  }

  report(event: RunEvent): void {
    if (event.kind === "warning") return this.say(`warning: step ${event.stepId}: ${event.message}`);
    const { step } = event;
    if (step.kind === "run") return;
    if (event.kind === "start") return void this.running.set(step, performance.now());
    const line = this.describe(step, MARKS[event.outcome]);
    this.running.delete(step);
    this.say(line);
  }

  say(line: string): void {
    this.draw(`${printable(line)}\n`);
  }

  async whileAsking<T>(prompt: string, answer: Promise<T>): Promise<T> {
    this.isAsking = true;
    this.draw(`${printable(prompt)}\n${process.stdin.isTTY ? "> " : ""}`);
    try {
      return await answer;
    } finally {
      this.isAsking = false;
    }
  }

  close(): void {
    clearInterval(this.timer);
    this.running.clear();
    this.draw("");
  }

  private draw(finished: string): void {
    const spinner = FRAMES.charAt(Math.floor(performance.now() / 100) % FRAMES.length);
    const live = this.timer && !this.isAsking ? [...this.running.keys()].slice(-MOST_LIVE_LINES) : [];
    const erase = this.liveLines > 0 ? `\x1b[${this.liveLines}A\x1b[J` : "";
    const lines = live.map(
      (step) =>
        `${printable(this.describe(step, spinner))
          .replaceAll("\n", " ")
          .slice(0, this.stream.columns - 2)}\n`,
    );
    this.liveLines = live.length;
    if (erase || finished || live.length > 0) this.stream.write(erase + finished + lines.join(""));
  }

  private describe(step: StepInfo, mark: string): string {
    return `${mark} ${step.id} ${step.name ?? step.kind} (${seconds(performance.now() - (this.running.get(step) ?? 0))})`;
  }
}

export function seconds(milliseconds: number): string {
  return `${(milliseconds / 1000).toFixed(1)} s`;
}

/** A model's text must not be able to drive the terminal. */
export function printable(text: string): string {
  return text.replace(/(?![\n\t])\p{Cc}/gu, (char) => (char === "\r" ? "" : "?"));
}
