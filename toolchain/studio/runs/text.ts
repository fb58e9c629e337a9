import type { Value } from "../../../runtime/core/index.js";
import { readable } from "../../../runtime/hosts/display.js";

/** A browser slows down on much more. */
const MAX_LENGTH = 200_000;

/** A value for the page. */
export function textOf(value: Value): string {
  const text = readable(value);
  if (text.length <= MAX_LENGTH) return text;
  return `${text.slice(0, MAX_LENGTH)}\n… and ${text.length - MAX_LENGTH} more characters, which are in the journal`;
}
