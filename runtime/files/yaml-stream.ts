import { CST } from "yaml";

// The parser's tree takes some 150 bytes for each token, and it builds a quoted text with 32 for each character.
// So a data file is read in parts, and only its values are kept.

/** The keys that lead to a value, with `null` for an item of a list. */
export type Route = readonly (string | null)[];

type Collection = CST.BlockMap | CST.BlockSequence | CST.FlowCollection;

/** The finished items of a list or map that is still being read. */
export interface Part {
  readonly of: Collection;
  readonly route: Route;
  /** A document that holds just these items. */
  readonly document: CST.Document;
}

const LONG = 128;
const PIECE_LENGTH = 2 ** 16;
/** Before an escape, or amid ordinary characters, where a cut changes no escape and no folded line. */
const SAFE_CUT = /(?<=[^\s\\])(?=\\)|(?<=[^\\]{9}[^\s\\])(?=\S)/g;

/** Takes the finished items out of the parser's open collections, in the order of the text. */
export function takeParts(stack: readonly CST.Token[]): Part[] {
  const [root] = stack;
  if (root?.type !== "document") return [];
  const open = stack.filter((token) => CST.isCollection(token));
  const route: (string | null)[] = [];
  return open.flatMap((of) => {
    // In the innermost one, the parser may still add a comment to the last item but one.
    const count = of.items.length - (of === open.at(-1) ? 2 : 1);
    const part = count > 0 ? [{ of, route: [...route], document: { ...root, value: take(of, count) } }] : [];
    // The composer measures a key from where it takes the collection to start.
    const next: CST.CollectionItem | undefined = of.items[0];
    if (count > 0) of.offset = (next?.start[0] ?? next?.key ?? next?.value ?? of).offset;
    route.push(isList(of) ? null : (CST.resolveAsScalar(of.items.at(-1)?.key, false, () => {})?.value ?? ""));
    return part;
  });
}

function take(of: Collection, count: number): Collection {
  if (of.type === "block-map") return { ...of, items: of.items.splice(0, count) };
  if (of.type === "block-seq") return { ...of, items: of.items.splice(0, count) };
  const items = of.items.splice(0, count);
  const next = of.items[0]?.start ?? [];
  const comma = next.findIndex(({ type }) => type === "comma");
  if (comma >= 0) next.splice(comma, 1);
  const [type, source] = isList(of) ? (["flow-seq-end", "]"] as const) : (["flow-map-end", "}"] as const);
  return { ...of, items: isList(of) ? items.map(asListItem) : items, end: [{ ...of.start, type, source }] };
}

/** Until its list ends, the parser holds each item as a possible key. */
function asListItem(item: CST.CollectionItem): CST.CollectionItem {
  const marks = [...item.start, ...(item.sep ?? [])];
  const isPair = marks.some(({ type }) => type === "map-value-ind" || type === "explicit-key-ind");
  return item.value || isPair ? item : { start: item.start, value: item.key ?? undefined };
}

function isList(collection: Collection): boolean {
  return collection.type === "flow-collection"
    ? collection.start.source === "["
    : collection.type === "block-seq";
}

/**
 * Decodes a long text in double quotes, piece by piece. The parser is to read `replacement` in its place: filler of the same
 * length, or a piece with a mistake, which it then reports.
 */
export function decodeLong(token: string): { value: string; replacement: string } | undefined {
  if (token.length < LONG || !token.startsWith('"')) return undefined;
  const pieces: string[] = [];
  for (let start = 1; start < token.length;) {
    SAFE_CUT.lastIndex = start + PIECE_LENGTH;
    const end = SAFE_CUT.exec(token)?.index ?? token.length;
    const source = `"${token.slice(start, end)}${end < token.length ? '"' : ""}`;
    let isValid = true;
    const scalar = { type: "double-quoted-scalar", offset: 0, indent: 0, source } as const;
    pieces.push(compacted(CST.resolveAsScalar(scalar, true, () => (isValid = false)).value));
    if (!isValid) return { value: "", replacement: source };
    start = end;
  }
  return { value: pieces.join(""), replacement: `'${"x".repeat(token.length - 2)}'` };
}

/** A copy in one block of memory, of a text that was built character by character. */
export function compacted(text: string): string {
  return text.length < 13 ? text : structuredClone(text);
}
