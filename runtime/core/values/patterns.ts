import { show } from "./print.js";
import { limitSize } from "./size.js";
import type { Value } from "./value.js";

/** Does the work, and throws if it takes too long. `subject` names the pattern. */
type Watchdog = <T>(work: () => T, subject: string) => T;

/** This many matching steps take a fraction of a second. */
const FEW_STEPS = 1e8;

let watchdog: Watchdog = (work) => work();

/** JavaScript cannot interrupt a match, so the host supplies a way to do it. */
export function watchPatternsWith(given: Watchdog): void {
  watchdog = given;
}

/** Runs a pattern on a text. The watchdog costs far more than most matches, so it is skipped where the work is bounded. */
export function matching<T>({ source }: RegExp, text: string, work: () => T): T {
  return maxSteps(source, text.length) <= FEW_STEPS ? work() : watchdog(work, `the pattern /${source}/`);
}

/** The start position and each quantifier multiply the work by the text's length. A repeated group has no such bound. */
function maxSteps(source: string, length: number): number {
  const form = source.replace(/\\[^]|\[(?:\\[^]|[^\]\\])*\]|\(\?/g, (part) =>
    /^\\[1-9k]/.test(part) ? "*" : "x",
  );
  if (/\)[*+{]/.test(form)) return Infinity;
  return (length + 1) ** form.split(/[*+]|\{\d/).length * 2 ** form.split(/[|?]/).length * source.length;
}

/** A JavaScript regular expression. Unicode mode refuses harmless escapes such as `\-`, so only `\p{...}` turns it on. */
export function regExpOf(pattern: string, flags: string = ""): RegExp {
  return new RegExp(pattern, /(?<!\\)(\\\\)*\\p\{/i.test(pattern) ? `${flags}u` : flags);
}

/** A pattern that matches just this text. */
export function literally(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** `*` stands for any text. It takes linear time, which a regular expression with several `.*` would not. */
export function fitsPattern(pattern: string, text: string): boolean {
  const [first = "", ...parts] = pattern.split("*");
  const last = parts.pop();
  if (last === undefined) return text === first;
  let end = first.length;
  for (const part of parts) {
    const start = text.indexOf(part, end);
    if (start < 0) return false;
    end = start + part.length;
  }
  return text.startsWith(first) && text.slice(end).endsWith(last);
}

export function matches(text: string, pattern: string, flags?: string): boolean {
  const expression = flags ? new RegExp(pattern, flags) : regExpOf(pattern);
  return matching(expression, text, () => expression.test(text));
}

/** ADL's `re.match`. An unset arg matches nothing. */
export function matchesValue(value: Value, pattern: string, flags: string): boolean {
  return value !== null && matches(show(value), pattern, flags);
}

/** Each match, or its first group if the pattern has one. */
export function findAll(text: string, pattern: string): string[] {
  const expression = regExpOf(pattern, "g");
  return matching(expression, text, () =>
    Array.from(text.matchAll(expression), (found) => found[Math.min(1, found.length - 1)] ?? ""),
  );
}

/** In the replacement, `$1` is the first group and `$&` the whole match. */
export function replaceAll(text: string, pattern: string, replacement: string): string {
  const expression = regExpOf(pattern, "g");
  return matching(expression, text, () => {
    const found = text.match(expression) ?? [];
    // A reference stands for at most its match, but the text before or after a match may be the whole text.
    const count = (references: RegExp): number => replacement.split(references).length - 1;
    const each = replacement.length + count(/\$[`']/) * text.length;
    limitSize(found.length * each + count(/\$[&\d<]/) * found.join("").length - text.length);
    return text.replace(expression, replacement);
  });
}
