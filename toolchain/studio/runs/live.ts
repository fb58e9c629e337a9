import { messageOf, withoutTry } from "../../../runtime/core/index.js";
import type { HostEvent, Outcome } from "../../../runtime/hosts/run/index.js";
import { WaitList } from "../../../runtime/hosts/suspension.js";
import type { Secrets } from "../../../runtime/journal/secrets.js";

const MAX_NOTICES = 50;

export interface ActiveStep {
  readonly name?: string;
  /** In milliseconds since 1970. */
  readonly since: number;
  reply: string;
}

/** The state of a run in this process that is not in its journal yet. */
export class LiveRun {
  readonly active = new Map<string, ActiveStep>();
  /** Its questions wait here, while its other branches continue. */
  readonly waiting = new WaitList();
  readonly notices: string[] = [];
  /** Counts events. */
  version = 0;
  isRunning = true;
  ended: Promise<unknown> = Promise.resolve();
  readonly stopper = new AbortController();
  private onBegin = (): void => {};

  constructor(private readonly secrets: Secrets) {}

  /** Settles once the run has a journal, or could not start. */
  async follow(running: Promise<Outcome>): Promise<void> {
    this.ended = running
      .catch((error: unknown) => this.notices.push(this.secrets.mask(messageOf(error))))
      .finally(() => {
        this.isRunning = false;
        this.active.clear();
        this.version += 1;
      });
    await Promise.race([running, new Promise<void>((resolve) => (this.onBegin = resolve))]);
  }

  async stop(): Promise<void> {
    this.stopper.abort();
    await this.ended;
  }

  note(event: HostEvent): void {
    this.version += 1;
    if (event.kind === "start" && event.step.kind === "run") this.onBegin();
    else if (event.kind === "start")
      this.active.set(event.step.id, { name: event.step.name, since: Date.now(), reply: "" });
    else if (event.kind === "end") this.active.delete(event.step.id);
    else if (event.kind === "text") {
      const step = this.active.get(withoutTry(event.step.id));
      if (step) step.reply += event.piece;
    } else if ("message" in event && this.notices.length < MAX_NOTICES)
      this.notices.push(
        event.kind === "warning" && event.stepId ? `Step ${event.stepId}: ${event.message}` : event.message,
      );
  }
}
