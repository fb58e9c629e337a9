import type { Value } from "../../../runtime/core/index.js";
import { readable } from "../../../runtime/hosts/display.js";

/** A browser slows down on much more. */
const LONGEST = 200_000;

/** A value for the page. */
export function textOf(value: Value): string {
  const text = readable(value);
  if (text.length <= LONGEST) return text;
  return `${text.slice(0, LONGEST)}\n… and ${text.length - LONGEST} more characters, which are in the journal`;
}
