import { oneLine } from "../../runtime/hosts/display.js";

export function table(head: readonly string[], rows: readonly string[][]): string {
  // A bar ends a cell even in a code span, and parsers differ on one that follows a backslash.
  const cell = (text: string): string => text.replace(/\\(?=\|)/g, "\\ ").replaceAll("|", "\\|");
  return [head, head.map(() => "---"), ...rows].map((row) => `| ${row.map(cell).join(" | ")} |`).join("\n");
}

/** Nothing in a code span is markup, a link or a mention. */
export function code(written: string): string {
  const text = oneLine(written);
  const longest = (text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 0);
  const [fence, padding] = ["`".repeat(longest + 1), longest > 0 || text === "" ? " " : ""];
  return fence + padding + text + padding + fence;
}
