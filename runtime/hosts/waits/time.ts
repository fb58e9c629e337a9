import { setTimeout as delay } from "node:timers/promises";
import { isIsoDate, LONGEST_SLEEP_SECONDS, timerMs } from "../../core/index.js";

/** How long a sleeping run takes to notice an event that another process has sent. */
export const POLL_MS = 250;
const [MINUTE, DAY] = [60_000, 86_400_000];

/** The clock of a run's waits and of `now()`. Times are in milliseconds since 1970. */
export interface Time {
  now(): number;
  /** Minutes east of UTC at a time. This machine's time zone decides, if absent. */
  readonly utcOffset?: (time: number) => number;
  /**
   * Called when all of a run's branches wait, with the earliest deadline if there is one. It may return true at any time
   * up to that, and the run then looks again. False pauses the run.
   */
  sleep(until: number | undefined, signal: AbortSignal): Promise<boolean>;
}

/** The real clock, for a host that sleeps through a wait of up to this many seconds. */
export function realTime(longestSleep: number = LONGEST_SLEEP_SECONDS): Time {
  return {
    now: () => Date.now(),
    async sleep(until, signal) {
      if (until === undefined || until - Date.now() > longestSleep * 1000) return false;
      await pass(Math.min(until - Date.now(), POLL_MS), signal);
      return true;
    },
  };
}

/** Returns after this many milliseconds, or when the signal fires. `ref` keeps the process alive meanwhile. */
export async function pass(milliseconds: number, signal: AbortSignal, ref: boolean = true): Promise<void> {
  await delay(timerMs(Math.max(0, milliseconds) / 1000), undefined, { signal, ref }).catch(() => {});
}

/** Yields at once, and then less and less often, down to once a second. */
export async function* polls(signal: AbortSignal, end: number = Infinity): AsyncGenerator<void> {
  for (const began = Date.now(); ;) {
    yield;
    const waited = Date.now() - began;
    await pass(Math.min(20 + waited / 10, 1000), signal);
    if (signal.aborted || Date.now() >= end) return;
  }
}

/** The time as a datetime, with its offset, so that its day is the local one. */
export function dateTimeNow(time: Time): string {
  const now = time.now();
  const offset = (time.utcOffset ?? machineOffset)(now);
  const local = new Date(now + offset * MINUTE).toISOString().slice(0, -1).replace(".000", "");
  const zone = new Date(Math.abs(offset) * MINUTE).toISOString().slice(11, 16);
  return offset === 0 ? `${local}Z` : `${local}${offset < 0 ? "-" : "+"}${zone}`;
}

/** When a datetime is, or when a date begins. */
export function instantOf(moment: string, { utcOffset = machineOffset }: Pick<Time, "utcOffset">): number {
  const parsed = Date.parse(moment);
  if (!isIsoDate(moment)) return parsed;
  // The clocks may change near midnight, so the offsets before and after it are both tried.
  const starts = [parsed - DAY, parsed + DAY].map((near) => parsed - utcOffset(near) * MINUTE);
  return Math.min(...starts.filter((start) => start + utcOffset(start) * MINUTE >= parsed));
}

function machineOffset(time: number): number {
  return -new Date(time).getTimezoneOffset();
}
