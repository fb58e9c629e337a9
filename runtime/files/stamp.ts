import type { Stats } from "node:fs";

/** A file that changed this recently could change again without its times showing it. */
const CLOCK_TICK_MS = 25;

/** A text that changes whenever the file does, or nothing if it is too soon to tell. `now` is from before `stats`. */
export function stampOf({ ino, size, ctimeMs }: Stats, now: number): string | undefined {
  return ctimeMs < now - CLOCK_TICK_MS ? `${ino} ${size} ${ctimeMs}` : undefined;
}
