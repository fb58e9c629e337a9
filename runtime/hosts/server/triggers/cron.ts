/** When a cron expression is due. The compiler loads this file only for a program that has a schedule. */

import { Cron, CronPattern } from "croner";

const [SECOND, DAY] = [1000, 86_400_000];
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
 * one that it skips is due at the change. An expression that matches every hour keeps its interval instead.
 */
export function nextTime({ cron, timezone }: Schedule, after: number): number {
  const next = (from: number, zone: string | undefined): number =>
    new Cron(cron, { mode: MODE, timezone: zone }).nextRun(new Date(from))?.getTime() ?? Infinity;
  if (new CronPattern(cron, undefined, { mode: MODE }).hour.every(Boolean)) return next(after, timezone);
  // Croner would skip or repeat `0 */2 * * *`, so it is given local times, as if they were in UTC.
  const localAt = clockIn(timezone);
  for (let local = next(localAt(after), "UTC"); local < Infinity; local = next(local, "UTC")) {
    const time = firstTimeAt(local, localAt);
    if (time > after) return time;
  }
  return Infinity;
}

/** What a clock in the zone shows at a time, as the time at which one in UTC shows the same. */
function clockIn(timeZone: string | undefined): (time: number) => number {
  const format = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  return (time) => {
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(format.format(time)) ?? [];
    return time + (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60 * SECOND;
  };
}

/** When the clock first shows `local`, or jumps past it. */
function firstTimeAt(local: number, localAt: (time: number) => number): number {
  const candidates = [local - DAY, local + DAY].map((near) => local - (localAt(near) - near));
  let [early, late] = [Math.min(...candidates), Math.max(...candidates)];
  if (localAt(early) === local) return early;
  while (late - early > 1) {
    const middle = Math.floor((early + late) / 2);
    if (localAt(middle) < local) early = middle;
    else late = middle;
  }
  return late;
}
