import { isScalar, isSeq, type YAMLSeq } from "yaml";
import { addMember, memberRange, removeMember } from "./brackets.js";
import {
  isBlock,
  refuseAlias,
  Refusal,
  shift,
  shiftAll,
  type Change,
  type Document,
  type Path,
} from "./document.js";
import { putValue, withoutLines } from "./maps.js";
import { memberInBrackets, styleOf, tailOfSource } from "./style.js";

/** The lines of one item of an indented list. */
interface Lines {
  /** Where the comments directly above it start. */
  readonly commented: number;
  readonly from: number;
  readonly to: number;
  readonly column: number;
}

/** `item` is a list of one item, as YAML from the left margin. */
export function* insertItem(document: Document, path: Path, index: number, item: string): Generator<Change> {
  const list = document.at(path);
  refuseAlias(list);
  if (isSeq(list) && !list.flow) return yield* insertLines(document, linesOf(document, list), index, item);
  const isInBrackets = !isBlock(document.at(path.slice(0, -1)));
  if (isSeq(list) && (list.items.length > 0 || isInBrackets))
    return yield addMember(document, list, index, memberInBrackets(item));
  if (!list || isSeq(list) || isScalar(list))
    yield* putValue(document, path, tailOfSource(item, styleOf(document)));
}

function* insertLines(
  document: Document,
  items: readonly Lines[],
  index: number,
  item: string,
): Generator<Change> {
  const next = items[index];
  const neighbour = next ?? items.at(-1)!;
  const at = next ? next.commented : neighbour.to;
  const lines = `${shiftAll(item, neighbour.column)}\n`;
  const second = Math.min(Math.max(index, 1), items.length - 1);
  const gap = document.text.slice(items[second - 1]?.to ?? at, second > 0 ? items[second]?.commented : at);
  if (/^ *\n/.test(gap)) yield { from: at, to: at, insert: next ? `${lines}\n` : `\n${lines}` };
  yield { from: at, to: at, insert: lines };
}

/** The comments above an item may be about more than it, so they stay unless it takes them along to another place. */
export function* removeItem(document: Document, path: Path, withComments: boolean): Generator<Change> {
  const [list, index] = itemAt(document, path);
  if (list.flow) return yield removeMember(document, list, index);
  const items = linesOf(document, list);
  const { commented, from, to } = items[index]!;
  const start = withComments ? commented : from;
  if (items.length > 1) return yield* withoutLines(document, start, to, index === items.length - 1);
  for (const change of putValue(document, path.slice(0, -1), " []")) {
    const above = document.text.slice(document.lineEnd(change.from), start - 1).trimEnd();
    yield { ...change, to: to - 1, insert: change.insert + above };
  }
}

/** An item as a list of one, from the left margin. */
export function itemSource(document: Document, path: Path, withComments: boolean): string {
  const [list, index] = itemAt(document, path);
  if (!list.flow) {
    const { commented, from, to, column } = linesOf(document, list)[index]!;
    return shiftAll(document.text.slice(withComments ? commented : from, to - 1), -column);
  }
  const [start, end] = memberRange(document, list, index);
  const margin = document.text.slice(document.lineStart(start)).search(/\S/);
  const comment =
    withComments && document.startsLine(start)
      ? /^ *,?( +#.*)$/.exec(document.text.slice(end, document.lineEnd(end)))?.[1]
      : undefined;
  return `- ${shift(shift(document.text.slice(start, end), -margin), 4)}${comment ?? ""}`;
}

function linesOf(document: Document, list: YAMLSeq.Parsed): Lines[] {
  const tokens = list.srcToken?.type === "block-seq" ? list.srcToken.items : [];
  const dashes = tokens.flatMap(({ start }) => start.filter(({ type }) => type === "seq-item-ind"));
  let floor = 0;
  return list.items.map((item, index) => {
    const dash = dashes[index]!.offset;
    const [from, column] = [document.lineStart(dash), document.column(dash)];
    const commented = document.commentsAbove(from, floor);
    floor = document.lineAfter(item, column);
    return { commented, from, to: floor, column };
  });
}

function itemAt(document: Document, path: Path): [YAMLSeq.Parsed, number] {
  const [list, index] = [document.at(path.slice(0, -1)), Number(path.at(-1))];
  refuseAlias(list);
  if (isSeq(list) && index < list.items.length) return [list, index];
  throw new Refusal("This step is merged in from an anchor. Change it there, in the YAML.");
}
