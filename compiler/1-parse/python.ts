// oxlint-disable-next-line import/no-nodejs-modules -- It loads a library, and reads none of the user's files.
import { createRequire } from "node:module";
import type { SyntaxNode } from "@lezer/common";
import type * as Lezer from "@lezer/python";
import { decodeEscapes, parseLiteral, stringBody, type Value } from "../../runtime/core/index.js";

export type { SyntaxNode };

/** The parser's tables are loaded on first use, so that checking workflows does not pay for them. */
export function parsePython(text: string): SyntaxNode {
  const { parser }: typeof Lezer = createRequire(import.meta.url)("@lezer/python");
  return parser.parse(text).topNode;
}

/** Without comments. */
export function childrenOf(node: SyntaxNode | null | undefined): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  for (let child = node?.firstChild; child; child = child.nextSibling)
    if (child.name !== "Comment") children.push(child);
  return children;
}

/** What is between brackets and commas. */
export function itemsIn(node: SyntaxNode | null | undefined): SyntaxNode[] {
  return childrenOf(node).filter(({ name }) => !/^[()[\]{},]$/.test(name));
}

export function descendantsOf(
  node: SyntaxNode,
  isWanted: (each: Pick<SyntaxNode, "name" | "type">) => boolean,
): SyntaxNode[] {
  const found: SyntaxNode[] = [];
  node.cursor().iterate((each) => void (isWanted(each) && found.push(each.node)));
  return found;
}

export function sourceOf(node: SyntaxNode | null | undefined, text: string): string {
  return node ? text.slice(node.from, node.to) : "";
}

export function stringIn(node: SyntaxNode | null | undefined, text: string): string | undefined {
  if (node?.name === "ContinuedString")
    return childrenOf(node)
      .map((part) => stringIn(part, text) ?? "")
      .join("");
  if (node?.name !== "String") return undefined;
  const [, prefix = "", quoted = ""] = /^(\w*)([^]*)/.exec(sourceOf(node, text)) ?? [];
  return /r/i.test(prefix) ? stringBody(quoted) : decodeEscapes(stringBody(quoted), "python");
}

/** The value of an expression that is written out. */
export function constantIn(node: SyntaxNode | null | undefined, text: string): Value | undefined {
  return stringIn(node, text) ?? parseLiteral(sourceOf(node, text), "python");
}
