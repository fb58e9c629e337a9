import * as z from "zod/mini";
import { optional } from "../../../1-parse/schema.js";
import type { Context } from "../context.js";
import { short, type Keyword } from "./keyword.js";
import type { Place } from "./shared.js";

export const BREAK = jump("break", "Leaves the loop.");

export const CONTINUE = jump("continue", "Continues with the loop's next iteration.");

function jump(kind: "break" | "continue", summary: string): Keyword {
  return short(optional(z.null({ error: "empty" }), summary), (context, _, place) =>
    mayJump(context, kind, place) ? [{ kind, ...place }] : [],
  );
}

export function mayJump(
  { jumps, report }: Context,
  kind: "break" | "continue" | "return",
  { span }: Place,
): boolean {
  if (jumps.has(kind)) return true;
  const isConcurrent = !jumps.has("return");
  const message = isConcurrent
    ? `\`${kind}\` cannot leave work that runs at the same time as other work.`
    : `\`${kind}\` is not inside a loop.`;
  report("jump-misplaced", span, message, {
    help: isConcurrent
      ? "Save a value here, and test it after the block."
      : "To leave the file, use `return`.",
  });
  return false;
}

export function insideLoop(context: Context): Context {
  return { ...context, jumps: new Set([...context.jumps, "break", "continue"] as const) };
}
