import {
  isAlias,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  parseDocument,
  type Pair,
  type ParsedNode,
  type YAMLMap,
} from "yaml";

/** The keys and indexes that lead to a node. A key is its written text, so `no` and `1.10` are themselves. */
export type Path = readonly (string | number)[];

export interface Change {
  readonly from: number;
  readonly to: number;
  readonly insert: string;
}

export type Entry = Pair<ParsedNode, ParsedNode | null>;

/** An edit that cannot be made without harm to the file. The message is for its author. */
export class Refusal extends Error {
  override name = "Refusal";
}

/** Text that ends in a line break, with its syntax tree and the places of its parts. */
export class Document {
  readonly root: ParsedNode | null;
  readonly error: string | undefined;

  constructor(readonly text: string) {
    const options = { version: "1.1", merge: false, uniqueKeys: false, prettyErrors: false } as const;
    const { contents, errors } = parseDocument(text, { ...options, keepSourceTokens: true });
    this.root = contents;
    this.error = errors[0]?.message;
  }

  /** Undefined if the path leads nowhere. A path through an alias is refused, since its value is written elsewhere. */
  at(path: Path): ParsedNode | null | undefined {
    let node: ParsedNode | null | undefined = this.root;
    for (const part of path) {
      refuseAlias(node);
      if (typeof part === "number") node = isSeq<ParsedNode>(node) ? node.items[part] : undefined;
      else node = isMap(node) ? entryIn(node, part)?.value : undefined;
    }
    return node;
  }

  lineStart(offset: number): number {
    return offset === 0 ? 0 : this.text.lastIndexOf("\n", offset - 1) + 1;
  }

  /** The offset of the line's break. */
  lineEnd(offset: number): number {
    return this.text.indexOf("\n", offset);
  }

  column(offset: number): number {
    return offset - this.lineStart(offset);
  }

  startsLine(offset: number): boolean {
    return this.text.slice(this.lineStart(offset), offset).trim() === "";
  }

  /** The offset after the node's last character. The parser's range also covers trailing comments and blank lines. */
  endOf(node: ParsedNode | Entry): number {
    if (isPair(node)) return isEmpty(node.value) ? this.afterColon(node) : this.endOf(node.value!);
    const last = isBlock(node) && (isMap(node) || isSeq<ParsedNode>(node)) ? node.items.at(-1) : undefined;
    if (last) return this.endOf(last);
    return this.text[node.range[1] - 1] === "\n" ? node.range[1] - 1 : node.range[1];
  }

  /** After the colon, and after any anchor or tag of the value. */
  afterColon({ key, srcToken }: Entry): number {
    const last = srcToken?.sep?.findLast(({ type }) => ["map-value-ind", "anchor", "tag"].includes(type));
    return last ? last.offset + last.source.length : key.range[1];
  }

  /** The start of the line after a node, and after the comments below it that are deeper than `column`. */
  lineAfter(node: ParsedNode | Entry, column: number): number {
    const comments = new RegExp(`(?:(?: *\\n)* {${column + 1},}#.*\\n)*`, "y");
    comments.lastIndex = this.lineEnd(this.endOf(node)) + 1;
    comments.test(this.text);
    return comments.lastIndex;
  }

  /** The start of the comment lines that stand directly above a line, no higher than `floor`. */
  commentsAbove(line: number, floor: number): number {
    let start = line;
    while (start > floor && /^ *#/.test(this.text.slice(this.lineStart(start - 1), start)))
      start = this.lineStart(start - 1);
    return start;
  }
}

export function keyOf({ key }: Entry): string {
  return isScalar(key) ? key.source : String(key);
}

export function entryIn(map: YAMLMap.Parsed, key: string): Entry | undefined {
  return map.items.find((entry) => keyOf(entry) === key);
}

/** A list or a map that is laid out by indentation. */
export function isBlock(node: unknown): boolean {
  return (isMap(node) || isSeq(node)) && !node.flow;
}

export function isBlockScalar(node: unknown): boolean {
  return isScalar(node) && node.type?.startsWith("BLOCK") === true;
}

/** Nothing is written there. */
export function isEmpty(node: ParsedNode | null | undefined): boolean {
  return !isNode(node) || node.range[0] === node.range[1];
}

export function refuseAlias(node: unknown): void {
  if (isAlias(node))
    throw new Refusal(`This comes from the anchor \`&${node.source}\`. Change it there, in the YAML.`);
}

/** Moves each line but the first to the right, or with a negative count to the left. */
export function shift(text: string, columns: number): string {
  return columns >= 0
    ? text.replace(/\n(?=[^\n])/g, `\n${" ".repeat(columns)}`)
    : text.replace(new RegExp(`\\n {1,${-columns}}`, "g"), "\n");
}

export function shiftAll(text: string, columns: number): string {
  return shift(`\n${text}`, columns).slice(1);
}

export function changed(text: string, { from, to, insert }: Change): string {
  return text.slice(0, from) + insert + text.slice(to);
}
