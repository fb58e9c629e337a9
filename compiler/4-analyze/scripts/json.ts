import { MARK } from "./script.js";

/** Whether the text is a JSON list or map, in which the placeholder at this offset stands for a value. */
export function isJsonValueAt(text: string, offset: number): boolean {
  if (!/^\s*[[{]/.test(text)) return false;
  // A digit fits both inside and outside a string, and `[""]` fits only outside.
  const filled = `${text.slice(0, offset)}[""]${text.slice(offset + 1)}`.replaceAll(MARK, "0");
  try {
    JSON.parse(filled);
    return true;
  } catch {
    return false;
  }
}
