import type { ToolRequest, ToolSpec } from "./host.js";

/** Whether a call that was cut short may be made again without asking a person. */
export function isSafeToRepeat(
  { readOnly = false, idempotent = false, unsafeWith = [] }: ToolSpec,
  request: ToolRequest,
): boolean {
  return readOnly || (idempotent && !unsafeWith.some((name) => request.arguments[name]));
}
