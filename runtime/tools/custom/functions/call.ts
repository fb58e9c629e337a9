import { lookUp, LostResult, messageOf, type ValueMap } from "../../../core/index.js";
import type { FunctionTool } from "../definitions.js";

export type UserFunction = (...given: unknown[]) => unknown;

/** Calls a user's function with a tool call's arguments, and returns its result as JSON. */
export async function callFunction(
  target: UserFunction | undefined,
  passing: FunctionTool["passing"],
  given: ValueMap,
  signal: AbortSignal,
): Promise<string> {
  const values = passing.map((each) => {
    if (each === "signal") return signal;
    return each === "arguments" ? given : lookUp(given, each.argument);
  });
  const returned = (await target?.(...values)) ?? null;
  try {
    return toExactJson(returned, "the tool ran, but its result");
  } catch (error) {
    throw new LostResult(messageOf(error), "done");
  }
}

/** A `bigint` becomes the text of its digits. Throws for what JSON would turn into `{}` or `null`, or drop, silently. */
export function toExactJson(whole: unknown, subject: string): string {
  return JSON.stringify(whole, (key, value: unknown) => {
    if (typeof value === "bigint") return String(value);
    const isOpaque = [Map, Set, Promise, Error, RegExp, Function].some((kind) => value instanceof kind);
    const isOddNumber = typeof value === "number" && !Number.isFinite(value);
    if (!isOpaque && !isOddNumber && typeof value !== "symbol") return value;
    const what = typeof value === "number" ? String(value) : `a ${Object(value).constructor.name}`;
    throw new Error(`${subject} holds ${what}${key && ` at \`${key}\``}, which is not JSON`);
  });
}
