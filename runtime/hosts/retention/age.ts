import { durationIn } from "../../core/index.js";
import { UsageError } from "../exit.js";

/** In seconds. A unit is required, since a `30` that was meant as days would remove nearly everything. */
export function ageIn(written: unknown, name: string): number {
  const seconds = typeof written === "string" && /[a-z]$/.test(written) ? durationIn(written) : undefined;
  if (seconds === undefined || !(seconds >= 0))
    throw new UsageError(`${name} must be a duration such as 12h, 30d or 8w, but it is "${String(written)}"`);
  return seconds;
}
