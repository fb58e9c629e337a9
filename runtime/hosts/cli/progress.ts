import { withoutTry, type StepInfo } from "../../core/index.js";
import type { Spend } from "../../journal/history.js";
import { describeSpend, describeWarning, duration, oneLine, printable } from "../display.js";
import { uptime } from "../run/clock.js";
import type { HostEvent } from "../run/index.js";
import { LoopLines } from "./loop-lines.js";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;
const MAX_LIVE_STEPS = 8;
const MARKS = { done: "✓", failed: "✗", interrupted: "-" };
const MAX_TAIL = 400;

type Screen = { write(text: string): unknown } & Partial<
  Pick<NodeJS.WriteStream, "isTTY" | "rows" | "columns">
>;

interface Running {
  readonly step: StepInfo;
  readonly since: number;
  /** The end of the reply so far. */
  tail: string;
}

/** A line for each finished step. On a terminal, the running steps and their replies have live lines below those. */
export class Progress {
  private readonly running = new Map<string, Running>();
  private readonly loops = globalThis.SPEXC_NO_LOOPS ? undefined : new LoopLines();
  private timer: NodeJS.Timeout | undefined;
  private spend: Spend | undefined;
  private liveLines = 0;
  private batch = "";
  private batchTimer: NodeJS.Timeout | undefined;
  /** Output that waits until a person has finished typing. */
  private postponed: string | undefined;

  constructor(private readonly stream: Screen) {
    if (stream.isTTY && process.env["TERM"] !== "dumb")
      this.timer = setInterval(() => this.draw(""), FRAME_MS).unref();
  }

  report(event: HostEvent): void {
    switch (event.kind) {
      case "notice":
        return this.say(event.message);
      case "warning":
        return this.say(describeWarning({ step: event.stepId, message: event.message }));
      case "spend":
        return void (this.spend = event.spend);
      case "partial":
      case "restart":
      case "answer":
      case "draft":
      case "tool-call":
      case "tool-result":
        return;
      case "progress": {
        const line = this.loops?.lineFor(event, this.timer !== undefined);
        return void (line && this.sayBatched(line));
      }
      case "text": {
        const running = this.timer && this.running.get(withoutTry(event.step.id));
        return void (running && (running.tail = (running.tail + event.piece).slice(-MAX_TAIL)));
      }
      case "start":
        if (event.step.kind === "run") return;
        return void this.running.set(event.step.id, { step: event.step, since: uptime(), tail: "" });
      case "end": {
        const running = this.running.get(event.step.id);
        this.running.delete(event.step.id);
        // A resumed run does not list its earlier steps, and a paused fan-out does not list every iteration.
        if (!running || (event.source === "journal" && event.outcome === "done")) return;
        if (event.outcome === "interrupted" && event.source !== "live") return;
        if (this.loops?.hides(event.step.id, event.outcome === "failed")) return;
        const note = event.source === "replay" ? "reused" : undefined;
        return this.sayBatched(describe(running, MARKS[event.outcome], note));
      }
    }
  }

  say(line: string): void {
    this.draw(`${printable(line)}\n`);
  }

  async whileAsking<T>(prompt: string, answer: Promise<T>): Promise<T> {
    if (!process.stdin.isTTY) return (this.say(prompt), await answer);
    this.draw(`${printable(prompt)}\n> `, []);
    this.postponed = "";
    try {
      return await answer;
    } finally {
      const { postponed } = this;
      this.postponed = undefined;
      this.draw(postponed);
    }
  }

  /** Ends a line on which the terminal has echoed a key, such as Ctrl-C. */
  afterKey(): void {
    if (this.stream.isTTY) this.stream.write(this.postponed === undefined ? "\r\x1b[K" : "\n");
  }

  close(): void {
    clearInterval(this.timer);
    this.timer = undefined;
    this.flush();
  }

  flush(): void {
    clearTimeout(this.batchTimer);
    this.batchTimer = undefined;
    this.draw("");
  }

  /** A write for each step would slow a fast run, so the lines that closely follow another are written together. */
  private sayBatched(line: string): void {
    if (this.batchTimer) return void (this.batch += `${printable(line)}\n`);
    this.batchTimer = setTimeout(() => this.flush(), FRAME_MS).unref();
    this.say(line);
  }

  private draw(text: string, live: readonly string[] = this.live()): void {
    const finished = this.batch + text;
    this.batch = "";
    if (this.postponed !== undefined) return void (this.postponed += finished);
    const erase = this.liveLines > 0 ? `\r\x1b[${this.liveLines}A\x1b[J` : "";
    // With wrapping off each line takes one row, however wide its characters are.
    const rows = live.length > 0 ? `\x1b[?7l${live.join("\n")}\n\x1b[?7h` : "";
    this.liveLines = live.length;
    if (erase || finished || rows) this.stream.write(erase + finished + rows);
  }

  private live(): string[] {
    if (!this.timer || this.running.size === 0) return [];
    const width = (this.stream.columns || 80) - 1;
    const room = Math.max(1, Math.min(MAX_LIVE_STEPS, (this.stream.rows || 24) - 3));
    const spinner = FRAMES.charAt(Math.floor(uptime() / FRAME_MS) % FRAMES.length);
    const lines = [...this.running.values()].slice(-room).map((running) => {
      const head = describe(running, spinner).slice(0, width);
      const space = width - head.length - 2;
      return space > 0 && running.tail
        ? `${head}  \x1b[2m${oneLine(running.tail).slice(-space)}\x1b[22m`
        : head;
    });
    const more = this.running.size > room ? [`${this.running.size - room} more running`] : [];
    const whole =
      this.loops?.liveLine([...this.running.keys()], this.spend) ?? (this.spend && describeSpend(this.spend));
    const totals = [whole, ...more].filter(Boolean).join(", ");
    return totals ? [...lines, `  ${totals}`.slice(0, width)] : lines;
  }
}

function describe({ step, since }: Running, mark: string, note?: string): string {
  return `${mark} ${step.id} ${oneLine(step.name ?? step.kind)} (${note ?? duration(uptime() - since)})`;
}
