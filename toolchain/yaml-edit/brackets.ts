import { isPair, type ParsedNode, type YAMLMap, type YAMLSeq } from "yaml";
import type { Change, Document, Entry } from "./document.js";

/** A list or a map in flow style: `[a, b]` or `{ a: 1 }`. */
type Bracketed = YAMLMap.Parsed | YAMLSeq.Parsed;

/** Where a member is written, with its anchor and without its comma. */
export function memberRange(document: Document, collection: Bracketed, index: number): [number, number] {
  const member: ParsedNode | Entry = collection.items[index]!;
  const { srcToken } = collection;
  const before = srcToken?.type === "flow-collection" ? srcToken.items[index]?.start : undefined;
  const property = before?.find(({ type }) => type === "anchor" || type === "tag");
  return [property?.offset ?? (isPair(member) ? member.key : member).range[0], document.endOf(member)];
}

export function addMember(document: Document, collection: Bracketed, index: number, member: string): Change {
  const { items, range } = collection;
  if (items.length === 0) {
    const padding = document.text.startsWith("{}", range[0]) ? " " : "";
    return { from: range[0] + 1, to: range[0] + 1, insert: padding + member + padding };
  }
  const [start, end] = memberRange(document, collection, Math.min(index, items.length - 1));
  const gap = document.startsLine(start) ? `\n${" ".repeat(document.column(start))}` : " ";
  if (index < items.length) return { from: start, to: start, insert: `${member},${gap}` };
  // The last member keeps the comment that is on its line.
  const [rest = "", comma] = /^( *,)? *(?:#.*)?$/.exec(document.text.slice(end, document.lineEnd(end))) ?? [];
  if (gap === " ") return { from: end, to: end, insert: `, ${member}` };
  return {
    from: end,
    to: end + rest.length,
    insert: comma ? `${rest}${gap}${member},` : `,${rest}${gap}${member}`,
  };
}

export function removeMember(document: Document, collection: Bracketed, index: number): Change {
  const { text } = document;
  const [start, end] = memberRange(document, collection, index);
  const to = end + (/^ *, */.exec(text.slice(end, document.lineEnd(end)))?.[0].length ?? 0);
  const isLastOnLine = /^\s*(#.*)?$/.test(text.slice(to, document.lineEnd(to)));
  if (document.startsLine(start) && isLastOnLine)
    return { from: document.lineStart(start), to: document.lineEnd(to) + 1, insert: "" };
  if (to > end && !isLastOnLine) return { from: start, to, insert: "" };
  if (index > 0 && !document.startsLine(start))
    return { from: memberRange(document, collection, index - 1)[1], to: end, insert: "" };
  const isOnlyOne =
    collection.items.length === 1 && !text.slice(collection.range[0], collection.range[1]).includes("\n");
  return isOnlyOne
    ? { from: collection.range[0] + 1, to: collection.range[1] - 1, insert: "" }
    : { from: start, to, insert: "" };
}
