import { isAlias, isMap, isScalar, isSeq, stringify, visit, type ParsedNode } from "yaml";
import { Document, isBlock, Refusal, shift } from "./document.js";

/** How a file is indented, so that new lines look like its own. */
export interface Style {
  readonly indent: number;
  /** How far a dash stands to the right of its key, which may be not at all. */
  readonly listIndent: number;
}

const WRITING = { version: "1.1", lineWidth: 0, doubleQuotedAsJSON: true } as const;

export function styleOf(document: Document): Style {
  let indent: number | undefined;
  let listIndent: number | undefined;
  visit(document.root, {
    Pair(_, { key, value }) {
      if (!isScalar(key) || !(isMap(value) || isSeq(value)) || !isBlock(value)) return;
      const step = document.column(value.range?.[0] ?? 0) - document.column(key.range?.[0] ?? 0);
      if (isSeq(value)) listIndent ??= step;
      else if (step > 0) indent ??= step;
    },
  });
  return { indent: indent ?? (listIndent || 2), listIndent: listIndent ?? indent ?? 2 };
}

/** A value that holds no list or map, as it is written on one line. */
export function written(value: unknown): string {
  return stringify(value, { ...WRITING, blockQuote: false }).slice(0, -1);
}

/** YAML from the left margin, with no last line break. */
export function blockOf(value: unknown, style: Style): string {
  if (!hasMembers(value)) return written(value);
  const lines = Array.isArray(value)
    ? value.map((item) => `- ${shift(blockOf(item, style), 2)}`)
    : Object.entries(value).map(([key, inner]) => `${written(key)}:${tailOf(inner, style)}`);
  return lines.join("\n");
}

/** What follows a key's colon for this value, if the key is at the left margin. */
export function tailOf(value: unknown, style: Style): string {
  if (hasMembers(value))
    return shift(`\n${blockOf(value, style)}`, Array.isArray(value) ? style.listIndent : style.indent);
  return stringify({ key: value }, { ...WRITING, indent: style.indent }).slice("key:".length, -1);
}

function hasMembers(value: unknown): value is object {
  return typeof value === "object" && value !== null && !isScalar(value) && Object.keys(value).length > 0;
}

/** The same for a value that is YAML already. */
export function tailOfSource(source: string, style: Style): string {
  if (source === "") return "";
  const { root } = new Document(`${source}\n`);
  if (!isBlock(root) && !source.startsWith("#")) return ` ${shift(source, style.indent)}`;
  return shift(`\n${source}`, isSeq(root) ? style.listIndent : style.indent);
}

/** The node on one line, as it must be written inside brackets. */
function inBrackets(document: Document, node: ParsedNode | null): string {
  if (!node) return "null";
  if (isAlias(node)) return `*${node.source}`;
  const anchor = node.anchor ? `&${node.anchor} ` : "";
  const source = document.text.slice(node.range[0], node.range[1]);
  if (isScalar(node)) {
    const isKept = !source.includes("\n") && (node.type !== "PLAIN" || !/[[\]{},]/.test(source));
    return anchor + (isKept ? source || "null" : JSON.stringify(node.value));
  }
  if (node.flow && !source.includes("\n")) return anchor + source;
  if (!isMap(node)) return `${anchor}[${node.items.map((item) => inBrackets(document, item)).join(", ")}]`;
  const entries = node.items.map(
    ({ key, value }) => `${inBrackets(document, key)}: ${inBrackets(document, value)}`,
  );
  return `${anchor}{ ${entries.join(", ")} }`;
}

/** The one item or entry of a collection that is given as text, for a place inside brackets. */
export function memberInBrackets(source: string): string {
  const document = new Document(`${source}\n`);
  let hasComment = /^\s*#/.test(source) || /\n\s*#.*$/.test(source);
  visit(document.root, {
    Node: (_, { comment, commentBefore }) => void (hasComment ||= Boolean(comment ?? commentBefore)),
  });
  if (hasComment)
    throw new Refusal("That place is written in brackets, where the comments in this would be lost.");
  return inBrackets(document, document.root).slice(1, -1).trim();
}
