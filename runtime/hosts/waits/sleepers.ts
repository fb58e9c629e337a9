import {
  Interruption,
  LONGEST_SLEEP_SECONDS,
  messageOf,
  Paused,
  Sleeping,
  type EffectContext,
} from "../../core/index.js";
import type { RunState } from "../run/effects/handler.js";
import { describeWait, waitingOf, type Suspension } from "../suspension.js";
import { pass, POLL_MS, type Time } from "./time.js";

/** A branch that waits for a time, or for a message that the store may get. */
export interface Sleeper<T> {
  readonly suspension: Suspension;
  readonly context: EffectContext;
  /** Its line in the journal. Of several that wait for one message, the first gets it. */
  readonly line: number;
  /** The message, if it has come. */
  readonly take?: () => T | undefined;
}

interface Entry extends Sleeper<unknown> {
  /** Ends the wait if it is over at this time, and returns whether it did. */
  check(now: number): boolean;
  readonly reject: (error: unknown) => void;
  isAnnounced?: boolean;
}

/**
 * The branches of one run that wait. They stay awake for as long as another branch works, so that none is late because of
 * it. When all wait, the host either sleeps or pauses the run.
 */
export class Sleepers {
  private entries: Entry[] = [];
  private isWatching = false;
  private alarm: AbortController | undefined;

  constructor(
    private readonly run: RunState,
    private readonly time: Time,
    /** Fetches the messages that have come. */
    private readonly refresh: () => Promise<void>,
  ) {
    run.scheduler.onFinish = () => void (this.isRunIdle && this.alarm?.abort());
  }

  /** Returns the message, or nothing once the time is up. Throws `Paused` if the run pauses first. */
  async wait<T>(sleeper: Sleeper<T>): Promise<T | undefined> {
    const { scheduler, clock } = this.run;
    const { suspension, context, take } = sleeper;
    const lookAgain = (): void => this.alarm?.abort();
    const ended = new Promise<T | undefined>((resolve, reject) => {
      const check = (now: number): boolean => {
        try {
          context.throwIfCancelled();
          const message = take?.();
          if (message === undefined && now < (suspension.until ?? Infinity)) return false;
          resolve(message);
        } catch (error) {
          reject(error);
        }
        return true;
      };
      this.entries.push({ ...sleeper, check, reject });
    });
    context.signal?.addEventListener("abort", lookAgain);
    lookAgain();
    if (!this.isWatching) void scheduler.run(() => this.watch());
    try {
      return await scheduler.blocked(() => clock.during("suspended", () => ended));
    } finally {
      context.signal?.removeEventListener("abort", lookAgain);
    }
  }

  /** Whether nothing is under way but the waits and `watch`. */
  private get isRunIdle(): boolean {
    return this.run.scheduler.unfinished <= this.entries.length + 1;
  }

  private async watch(): Promise<void> {
    this.isWatching = true;
    try {
      while (this.entries.length > 0) await this.look();
    } catch (error) {
      // A store that cannot be read says nothing about the step, so no `on_error` may take it for a failure.
      for (const { reject } of this.entries.splice(0)) reject(new Interruption(messageOf(error)));
    }
    this.isWatching = false;
  }

  private async look(): Promise<void> {
    const { scheduler, log } = this.run;
    const { signal } = (this.alarm = new AbortController());
    await scheduler.idle("question");
    // A message that came before this time is found before any wait times out.
    const now = this.time.now();
    await Promise.all([log.sync(), this.refresh()]);
    const before = this.entries.length;
    this.entries = this.entries.toSorted((a, b) => a.line - b.line).filter((each) => !each.check(now));
    if (this.entries.length < before || signal.aborted) return;

    const until = this.entries.reduce((min, each) => Math.min(min, each.suspension.until ?? min), Infinity);
    for (const entry of this.entries) this.announce(entry, now);
    if (!this.isRunIdle) return await scheduler.blocked(() => pass(Math.min(until - now, POLL_MS), signal));
    const hasSlept = await scheduler.blocked(() =>
      this.time.sleep(until < Infinity ? until : undefined, signal),
    );
    if (!hasSlept) this.pause();
  }

  /** Explains a silence of some seconds. A longer one ends in a pause, which has a message of its own. */
  private announce(entry: Entry, now: number): void {
    const { suspension, isAnnounced } = entry;
    const seconds = ((suspension.until ?? Infinity) - now) / 1000;
    if (isAnnounced || seconds < 1 || (seconds > LONGEST_SLEEP_SECONDS && this.isRunIdle)) return;
    entry.isAnnounced = true;
    const message = `Step ${suspension.id.replace(/#.*/, "")} waits ${describeWait(waitingOf(suspension))}.`;
    this.run.reporter.emit({ kind: "notice", message });
  }

  private pause(): void {
    for (const { suspension, reject } of this.entries.splice(0)) {
      this.run.suspensions.open.push(suspension);
      const message = `the run waits ${describeWait(waitingOf(suspension))}`;
      reject(suspension.question ? new Paused(message) : new Sleeping(message));
    }
  }
}
