/** The steps that wait or read the clock. They are functions, so that a bundle without them holds none of this. */

import { durationIn } from "./duration.js";
import { StepFailure } from "./errors.js";
import { perform, type StepContext } from "./frame.js";
import type { StepInfo } from "./host.js";
import type { Run } from "./run.js";
import { dateTimeIn, isIsoDate, isIsoDateTime } from "./schemas/dates.js";
import { runStep, type StepOptions } from "./steps/attempt.js";
import { openSchema } from "./steps/reply-format.js";
import { booleanIn, collectionIn, mismatch, numberIn } from "./values/coerce.js";
import { parseJson } from "./values/json.js";
import { show } from "./values/print.js";
import { conform, fits, withoutNulls, type Schema } from "./values/schema.js";
import type { Value, ValueMap } from "./values/value.js";

export const DURATION_EXAMPLES = "seconds, or such as 90s, 5m, 72h, 3d or 2w";
export const MOMENT_EXAMPLES = "a date, or a date and time with its offset, such as 2027-01-31T09:30:00Z";

/** By default a run pauses for a longer wait. */
export const LONGEST_SLEEP_SECONDS = 60;
const LONGEST_WAIT_SECONDS = 100 * 365 * 86_400;

export type WaitOptions = Pick<StepOptions, "name" | "labels">;

export interface MessageOptions extends WaitOptions {
  /** How long to wait. It is counted from the start of the wait, whether or not a process is running. */
  timeout?: Value;
}

class WaitTimedOut extends Error {}

/** Nothing unless the value is a length of time that a run can wait. */
export function waitSecondsIn(value: Value): number | undefined {
  const seconds = durationIn(typeof value === "string" ? value.trim() : value);
  return seconds !== undefined && seconds >= 0 && seconds <= LONGEST_WAIT_SECONDS ? seconds : undefined;
}

/** The ISO text of a date or a datetime. Nothing for any other value. */
export function momentIn(value: Value): string | undefined {
  const text = typeof value === "string" ? (dateTimeIn(value.trim()) ?? value.trim()) : "";
  return isIsoDate(text) || isIsoDateTime(text) ? text : undefined;
}

/** `now()`. */
export function currentTime(run: Run, id: string): Promise<string> {
  const { frame } = run;
  return perform(
    { frame, step: { id: run.at(id).id, kind: "wait" }, signal: frame.signal },
    "now",
    "now",
    null,
  );
}

export function waitFor(run: Run, id: string, duration: Value, options: WaitOptions = {}): Promise<void> {
  return step(run, id, "wait", options, async (context) => {
    await perform(context, "wait", "1", { seconds: secondsOf(duration) });
  });
}

export function waitUntil(run: Run, id: string, moment: Value, options: WaitOptions = {}): Promise<void> {
  return step(run, id, "wait", options, async (context) => {
    await perform(context, "wait", "1", { until: momentIn(moment) ?? mismatch(MOMENT_EXAMPLES, moment) });
  });
}

/** Takes the oldest event of this name that no step has taken, and returns its payload. */
export function waitForEvent<T>(
  run: Run,
  id: string,
  event: string,
  options: MessageOptions & { output: Schema<T> },
): Promise<T>;
export function waitForEvent(run: Run, id: string, event: string, options?: MessageOptions): Promise<Value>;
export function waitForEvent(
  run: Run,
  id: string,
  event: string,
  options: MessageOptions & { output?: Schema } = {},
): Promise<unknown> {
  const { output, timeout } = options;
  return step(run, id, "wait", options, async (context) => {
    const json = await perform(context, "wait", "1", { event, ...limitsOf(options) });
    if (json === null) throw new WaitTimedOut(`no event \`${event}\` came within ${lengthOf(timeout)}`);
    const payload = parseJson(json);
    return output ? conform(output, withoutNulls(output, payload), `the event \`${event}\``) : payload;
  });
}

/** An `input` with a type or a time limit. An empty line returns the default, and so does the end of the time. */
export function askPerson<T>(
  run: Run,
  id: string,
  prompt: string,
  options: MessageOptions & { output: Schema<T>; default?: NoInfer<T> },
): Promise<T>;
export function askPerson<T extends Value = never>(
  run: Run,
  id: string,
  prompt: string,
  options: MessageOptions & { default?: T },
): Promise<string | T>;
export function askPerson(
  run: Run,
  id: string,
  prompt: string,
  options: MessageOptions & { output?: Schema; default?: Value },
): Promise<unknown> {
  const { output, timeout, default: fallback } = options;
  return step(run, id, "input", options, async (context) => {
    const hasDefault = fallback !== undefined;
    const answer = await perform({ ...context, fallback }, "input", "1", {
      prompt,
      hasDefault,
      ...limitsOf(options),
    });
    if (answer === null && !hasDefault) throw new WaitTimedOut(`no answer came within ${lengthOf(timeout)}`);
    const text = answer?.trim() ?? "";
    if (text === "" && hasDefault) return fallback;
    if (!output) return text;
    return readingsOf(text).find((each) => fits(output, each)) ?? conform(output, text, "the answer");
  });
}

/** What a person may mean by a line of text, with the most literal reading first. */
export function readingsOf(text: string): Value[] {
  const word = text.toLowerCase();
  const truth = /^(y|yes|n|no)$/.test(word) ? word.startsWith("y") : booleanIn(text);
  return [text, numberIn(text), truth, collectionIn(text), word, dateTimeIn(text)].filter(
    (reading) => reading !== undefined,
  );
}

/** Starts an `on_timeout` handler. Any other failure is thrown on. */
export async function recoverFromTimeout(run: Run, id: string, thrown: unknown): Promise<string> {
  if (!(thrown instanceof StepFailure && thrown.cause instanceof WaitTimedOut)) throw thrown;
  return await run.recover(id, thrown);
}

function step<T>(
  run: Run,
  id: string,
  kind: StepInfo["kind"],
  { name, labels }: WaitOptions,
  action: (context: StepContext) => Promise<T>,
): Promise<T> {
  return runStep(run.frame, { id: run.at(id).id, kind, name }, { labels }, action);
}

function limitsOf({ output, timeout }: MessageOptions & { output?: Schema }): {
  seconds?: number;
  schema?: ValueMap;
} {
  return {
    ...(timeout !== undefined && { seconds: secondsOf(timeout) }),
    ...(output && { schema: openSchema(output) }),
  };
}

function secondsOf(duration: Value): number {
  return waitSecondsIn(duration) ?? mismatch(DURATION_EXAMPLES, duration);
}

function lengthOf(duration: Value = null): string {
  return show(duration) + (numberIn(duration) === undefined ? "" : " s");
}
