import { SourceFile, type Span } from "../../compiler/1-parse/source.js";
import {
  itemsOf,
  parseYaml,
  type YamlList,
  type YamlMode,
  type YamlNode,
} from "../../compiler/1-parse/yaml.js";
import type { Report } from "../../compiler/diagnostics/diagnostic.js";
import { mapOf } from "../../runtime/core/index.js";
import { reworded } from "./reword.js";

/** Anchors and directives affect the whole file. */
const NON_LOCAL = /(?:^|[\s[{,])&\S|^%/m;

/** Whole lines that hold one item of a block list, by their offsets in the earlier text. */
interface Piece {
  readonly list: YamlList;
  readonly index: number;
  readonly start: number;
  readonly end: number;
}

/**
 * Parsing takes half of a check's time, and most edits stay inside one step. This parses that step alone, and takes the rest from
 * the file's last valid tree. When forgiving, it also keeps a half-typed step from spoiling the others.
 */
export class Reparser {
  private readonly lastValid = new Map<string, YamlNode>();

  parse(file: SourceFile, report: Report, mode: YamlMode): YamlNode | undefined {
    const earlier = this.lastValid.get(file.path);
    let isValid = true;
    const root =
      (earlier && (reparse(earlier, file, mode) ?? reworded(earlier, file))) ??
      parseYaml(
        file,
        (...error) => {
          isValid = false;
          report(...error);
        },
        mode,
      );
    if (root && isValid && mode === "strict" && !NON_LOCAL.test(file.text))
      this.lastValid.set(file.path, root);
    return root;
  }
}

function reparse(root: YamlNode, file: SourceFile, mode: YamlMode): YamlNode | undefined {
  const [before, after] = [root.span.file.text, file.text];
  const shortest = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shortest && before.charCodeAt(head) === after.charCodeAt(head)) head += 1;
  while (head + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail += 1;
  const growth = after.length - before.length;

  for (const piece of piecesAround(root, head, before.length - tail, before.length)) {
    const text = after.slice(piece.start, piece.end + growth);
    const indent = before.slice(piece.start).search(/\S/);
    // Every line must still be an item of this list, a part of one, or a comment.
    const otherLines = new RegExp(`^(?! {${indent}}(- | )| *(#.*)?$)`, "m");
    const isWhole = text.endsWith("\n") || piece.end === before.length;
    if (
      !isWhole ||
      !text.startsWith(`${" ".repeat(indent)}- `) ||
      otherLines.test(text) ||
      NON_LOCAL.test(text)
    )
      continue;
    let isValid = true;
    const list = parseYaml(new SourceFile(file.path, text), () => void (isValid = false), mode);
    // An error needs the whole file's context, and so does an empty item, whose span is its list's.
    if (mode === "strict" && (!isValid || itemsOf(list).some(({ value }) => value === null)))
      return undefined;
    if (list?.kind === "list") return spliced(root, piece, list, file);
  }
  return undefined;
}

/** The items that hold a range, innermost first. `limit` is where what follows the node starts. */
function piecesAround(node: YamlNode, from: number, to: number, limit: number): Piece[] {
  if (node.kind === "scalar") return [];
  const { text } = node.span.file;
  const heads = node.kind === "list" ? node.items : node.entries.map(({ key }) => key);
  const lineStarts = heads.map(({ span }) => text.lastIndexOf("\n", span.start) + 1);
  const index = lineStarts.findLastIndex((start, each) => start < from || (start === from && each === 0));
  const [start, end] = [lineStarts[index], lineStarts[index + 1] ?? limit];
  const child = node.kind === "list" ? node.items[index] : node.entries[index]?.node;
  if (start === undefined || !child || to > end || /[[{]/.test(text.charAt(node.span.start))) return [];
  // An empty item has no place of its own, and one may start below its dash.
  const isPlain = (each: number): boolean => {
    const span = heads[each]?.span;
    return (
      !span || (node.kind === "list" ? /^ *- +$/ : /^[ -]*$/).test(text.slice(lineStarts[each], span.start))
    );
  };
  if (!isPlain(index) || !isPlain(index + 1)) return [];
  return [
    ...piecesAround(child, from, to, end),
    ...(node.kind === "list" ? [{ list: node, index, start, end }] : []),
  ];
}

function spliced(root: YamlNode, piece: Piece, list: YamlList, file: SourceFile): YamlNode {
  const growth = file.text.length - root.span.file.text.length;
  const inPiece = ({ start, end }: Span): Span => file.span(piece.start + start, piece.start + end);
  const endOf = (end: number): number =>
    end <= piece.start ? end : end > piece.end ? end + growth : inPiece(list.span).end;
  const outside = ({ start, end }: Span): Span =>
    file.span(start < piece.end ? start : start + growth, endOf(end));

  const moved = (node: YamlNode, move: (span: Span) => Span): YamlNode => {
    const span = move(node.span);
    if (node.kind === "scalar")
      return { kind: "scalar", span, value: node.value, text: node.text, style: node.style };
    if (node.kind === "list") {
      const items = node.items.flatMap((item, index) =>
        node === piece.list && index === piece.index
          ? list.items.map((each) => moved(each, inPiece))
          : [moved(item, move)],
      );
      return { kind: "list", span, items, value: items.map(({ value }) => value) };
    }
    const entries = node.entries.map(({ key, node: inner }) => ({
      key: { ...key, span: move(key.span) },
      node: moved(inner, move),
    }));
    const holdsPiece = move === outside && node.span.start < piece.end && piece.start < node.span.end;
    const value = holdsPiece
      ? mapOf(entries.map((entry) => [entry.key.value, entry.node.value]))
      : node.value;
    return { kind: "map", span, entries, value };
  };
  return moved(root, outside);
}
