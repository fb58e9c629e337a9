import { cost, duration, printable } from "../../runtime/hosts/display.js";
import type { Spend } from "../../runtime/journal/history.js";
import type { Trial } from "../eval/evaluation.js";

const WIDTH = 24;
const FRAME_MS = 200;
/** In a log, a line stands for this share of the work. */
const LOG_STEPS = 10;
/** A thousand items may each have the same warning, or one of their own. */
const MAX_NOTICES = 20;

/** One live line on a terminal, and a line for each tenth of the work anywhere else. */
export class ProgressBar {
  private readonly said = new Set<string>();
  private readonly counts = { scored: 0, failed: 0, unfinished: 0 };
  private work: { total: number; since: number; spent(): Spend } | undefined;
  private timer: NodeJS.Timeout | undefined;

  start(total: number, spent: () => Spend): void {
    this.work = { total, spent, since: performance.now() };
    if (!process.stderr.isTTY || process.env["TERM"] === "dumb") return;
    this.timer = setInterval(() => this.draw(""), FRAME_MS).unref();
    this.draw("");
  }

  add({ status }: Trial): void {
    const stepsBefore = this.steps;
    this.counts[status] += 1;
    if (!this.timer && this.steps > stepsBefore) this.draw(`${this.line()}\n`);
  }

  /** Prints each distinct message once. */
  say(message: string): void {
    if (this.said.has(message) || this.said.size > MAX_NOTICES) return;
    this.said.add(message);
    this.draw(`${this.said.size > MAX_NOTICES ? "Further warnings are left out." : printable(message)}\n`);
  }

  close(): void {
    if (!this.timer) return;
    clearInterval(this.timer);
    this.draw("");
    this.timer = undefined;
    process.stderr.write("\n");
  }

  private get share(): number {
    return (this.counts.scored + this.counts.failed) / (this.work?.total ?? 1);
  }

  private get steps(): number {
    return Math.floor(this.share * LOG_STEPS + 1e-9);
  }

  private draw(finished: string): void {
    if (!this.timer) return void process.stderr.write(finished);
    process.stderr.write(`\r\x1b[K${finished}${this.line().slice(0, (process.stderr.columns || 80) - 1)}`);
  }

  private line(): string {
    if (!this.work) return "";
    const { scored, failed } = this.counts;
    const parts = [
      `${scored + failed}/${this.work.total}`,
      ...(failed > 0 ? [`${failed} failed`] : []),
      cost(this.work.spent()),
      duration(performance.now() - this.work.since),
    ];
    return `${"█".repeat(Math.floor(this.share * WIDTH)).padEnd(WIDTH, "░")} ${parts.join(", ")}`;
  }
}
