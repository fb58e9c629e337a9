import { durationIn, numberIn } from "../../runtime/core/index.js";
import type { Report } from "../diagnostics/diagnostic.js";
import type { YamlScalar } from "./yaml.js";

/** Node fires a timer immediately if its delay is over about 24 days. */
export const MAX_SECONDS = 7 * 24 * 3600;

export function seconds(node: YamlScalar | undefined, report: Report): number | undefined {
  if (!node) return undefined;
  const amount = secondsIn(node) ?? Number(node.text);
  if (amount > 0 && amount <= MAX_SECONDS) return amount;
  return void report(
    "value-invalid",
    node.span,
    "This must be a time of up to a week: seconds, or such as 90s, 5m or 1h.",
  );
}

/** A time that is written with its unit. */
export function secondsIn({ text }: YamlScalar): number | undefined {
  return numberIn(text) === undefined ? durationIn(text) : undefined;
}
