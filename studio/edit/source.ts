import type { YamlNode } from "../../compiler/1-parse/yaml.js";
import { shift } from "../../toolchain/yaml-edit/document.js";

/** A value as YAML from the left margin, with the comments inside it. A `write` edit takes it back. */
export function sourceOf({ kind, value, span: { file, start, end } }: YamlNode): string {
  const { text } = file;
  const lineStart = text.lastIndexOf("\n", start) + 1;
  const before = text.slice(lineStart, start);
  // A value that is left out has the place of its key.
  if (kind === "scalar" && value === null) return "";
  if (before.trim() !== "") {
    const source = text.slice(start, end).trimEnd();
    // A block that starts after a dash has its margin there.
    if (kind !== "scalar" && /^[ -]*$/.test(before) && !/^[[{]/.test(source))
      return shift(source, -before.length);
    const margins = [...source.matchAll(/\n( *)\S/g)].map(([, margin]) => margin!.length);
    return shift(
      source,
      -Math.max(0, Math.min(Infinity, ...margins, text.length) - (kind === "scalar" ? 2 : 0)),
    );
  }
  const comments =
    /(?:\n *(?:#.*)?)*\n$/.exec(text.slice(Math.max(0, lineStart - 4000), lineStart))?.[0] ?? "\n";
  return shift(comments + before + text.slice(start, end), -before.length)
    .replace(/^\n+/, "")
    .trimEnd();
}
