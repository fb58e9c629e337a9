import { lookUp, LostResult, messageOf, type ValueMap } from "../../../core/index.js";
import type { Content } from "../../toolbox.js";
import type { FunctionTool } from "../definitions.js";
import { contentFor, markOf, type Packed } from "./packed.js";

export type UserFunction = (...given: unknown[]) => unknown;

/** Calls a user's function with a tool call's arguments, and returns its result. */
export async function callFunction(
  target: UserFunction | undefined,
  passing: FunctionTool["passing"],
  packed: Packed,
  signal: AbortSignal,
): Promise<Packed> {
  const given: ValueMap = JSON.parse(packed.json, (_, value: unknown) => {
    const content = contentFor(value, packed.contents);
    return content ? new File([new Uint8Array(content.bytes)], content.name, { type: content.type }) : value;
  });
  const isPassedAlone = (name: string): boolean =>
    passing.some((each) => typeof each === "object" && each.argument === name);
  const fields = Object.fromEntries(Object.entries(given).filter(([name]) => !isPassedAlone(name)));
  const values = passing.map((each) => {
    if (each === "signal") return signal;
    return each === "arguments" ? fields : lookUp(given, each.argument);
  });
  const returned = (await target?.(...values)) ?? null;
  try {
    const blobs: Blob[] = [];
    const json = toExactJson(returned, "the tool ran, but its result", (value) =>
      value instanceof Blob ? markOf(blobs.push(value) - 1) : undefined,
    );
    return { json, contents: await Promise.all(blobs.map(contentOf)) };
  } catch (error) {
    throw new LostResult(messageOf(error), "done");
  }
}

async function contentOf(blob: Blob): Promise<Content> {
  const name = blob instanceof File ? blob.name : "result";
  return { name, type: blob.type, bytes: new Uint8Array(await blob.arrayBuffer()) };
}

/** A `bigint` becomes the text of its digits. Throws for what JSON would turn into `{}` or `null`, or drop, silently. */
export function toExactJson(
  whole: unknown,
  subject: string,
  /** Returns the text that stands for a file's content. */
  markContent?: (value: unknown) => string | undefined,
): string {
  return JSON.stringify(whole, function (this: Record<string, unknown>, key, value: unknown) {
    // A `Buffer` has been turned into a map by now.
    const mark = markContent?.(this[key]);
    if (mark !== undefined) return mark;
    if (typeof value === "bigint") return String(value);
    const isOpaque = [Map, Set, Promise, Error, RegExp, Function, Blob].some((kind) => value instanceof kind);
    const isOddNumber = typeof value === "number" && !Number.isFinite(value);
    if (!isOpaque && !isOddNumber && typeof value !== "symbol") return value;
    const what = typeof value === "number" ? String(value) : `a ${Object(value).constructor.name}`;
    throw new Error(`${subject} holds ${what}${key && ` at \`${key}\``}, which is not JSON`);
  });
}
