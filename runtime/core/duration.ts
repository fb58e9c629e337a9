import { numberIn } from "./values/coerce.js";
import { lookUp, type Value } from "./values/value.js";

const SECONDS_IN = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

/** Reads a number of seconds, or such as `90s`, `5m`, `1h`, `3d` or `2w`. */
export function durationIn(value: Value): number | undefined {
  const [, amount = value, unit = "s"] =
    (typeof value === "string" && /^([\d.]+) ?(ms|[smhdw])$/.exec(value)) || [];
  const number = numberIn(amount);
  return number === undefined ? undefined : number * (lookUp(SECONDS_IN, unit) ?? 1);
}
