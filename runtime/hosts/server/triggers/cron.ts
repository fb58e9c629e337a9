/** When a cron expression is due. The compiler loads this file only for a program that has a schedule. */

import { Cron, CronPattern } from "croner";

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const MODE = "5-or-6-parts";

export interface Schedule {
  readonly cron: string;
  /** The machine's, if it is left out. */
  readonly timezone?: string;
}

/** Why an expression cannot be used, as a clause. */
export function problemWithCron(cron: string): string | undefined {
  if (!/^(@\w+|\S+( \S+){4,5})$/.test(cron)) return "it needs five fields, or six with seconds";
  try {
    return nextTime({ cron, timezone: "UTC" }, 0) === Infinity ? "no date ever matches it" : undefined;
  } catch (error) {
    if (!(error instanceof Error)) throw error;
    return error.message.replace(/^Cron\w*: |\.$/g, "");
  }
}

/**
 * The first time after `after` that is due. A local time that a change of the clocks repeats is due the first time, and
 * one that it skips is due at the change. An expression that matches every hour is due at a repeated time again.
 */
export function nextTime({ cron, timezone }: Schedule, after: number): number {
  // Croner would skip or repeat times around a change, so it is given local times, as if they were in UTC.
  const next = (from: number): number =>
    new Cron(cron, { mode: MODE, timezone: "UTC" }).nextRun(new Date(from))?.getTime() ?? Infinity;
  const localAt = clockIn(timezone);
  if (new CronPattern(cron, undefined, { mode: MODE }).hour.every(Boolean))
    return nextShowing(after, localAt, next);
  for (let local = next(localAt(after)); local < Infinity; local = next(local)) {
    const time = firstTimeAt(local, localAt);
    if (time > after) return time;
  }
  return Infinity;
}

/** The first time after `after` at which the clock shows a local time that is due. */
function nextShowing(
  after: number,
  localAt: (time: number) => number,
  next: (local: number) => number,
): number {
  const offsetAt = (time: number): number => localAt(time) - time;
  for (let from = after; ;) {
    const offset = offsetAt(from + 1);
    const time = next(from + offset) - offset;
    if (time === Infinity) return time;
    // No zone changes its clocks twice in a week.
    const end = Math.min(time, from + 7 * DAY);
    const jump = offsetAt(end) - offset;
    if (jump === 0 && end === time) return time;
    from = jump === 0 ? end : firstWhen(from, end, (each) => offsetAt(each) !== offset) - 1;
    // After a jump of whole hours, the next hour's times take the place of those that it skips.
    if (jump % HOUR > 0 && time <= from + jump) return from + 1;
  }
}

/** How many minutes a zone is east of UTC at a time. */
export function offsetIn(timeZone: string | undefined): (time: number) => number {
  const format = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  return (time) => {
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(format.format(time)) ?? [];
    return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
  };
}

/** What a clock in the zone shows at a time, as the time at which one in UTC shows the same. */
function clockIn(timeZone: string | undefined): (time: number) => number {
  const offsetAt = offsetIn(timeZone);
  return (time) => time + offsetAt(time) * MINUTE;
}

/** When the clock first shows `local`, or jumps past it. */
function firstTimeAt(local: number, localAt: (time: number) => number): number {
  const candidates = [local - DAY, local + DAY].map((near) => local - (localAt(near) - near));
  const [early, late] = [Math.min(...candidates), Math.max(...candidates)];
  return localAt(early) === local ? early : firstWhen(early, late, (time) => localAt(time) >= local);
}

/** By bisection. The test fails at `early`, and holds at `late`. */
function firstWhen(early: number, late: number, test: (time: number) => boolean): number {
  while (late - early > 1) {
    const middle = Math.floor((early + late) / 2);
    if (test(middle)) late = middle;
    else early = middle;
  }
  return late;
}
