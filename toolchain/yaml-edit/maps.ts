import { isMap, isScalar, isSeq, type YAMLMap, type YAMLSeq } from "yaml";
import { addMember, removeMember } from "./brackets.js";
import {
  entryIn,
  isBlock,
  isBlockScalar,
  isEmpty,
  refuseAlias,
  Refusal,
  shift,
  shiftAll,
  type Change,
  type Document,
  type Entry,
  type Path,
} from "./document.js";
import { memberInBrackets, styleOf, written } from "./style.js";

/** Sets the key or item at `path` to `tail`, the text after a key's colon. Creates the key and its parent maps if needed. */
export function* putValue(document: Document, path: Path, tail: string): Generator<Change> {
  const [above, key] = [path.slice(0, -1), path.at(-1)];
  if (key === undefined) return;
  const map = document.at(above);
  refuseAlias(map);
  if (typeof key === "number") return yield* isSeq(map) ? replaceItem(document, map, key, tail) : [];
  const line = `${written(key)}:${tail}`;
  if (isMap(map)) {
    const entry = entryIn(map, key);
    yield* entry ? [replaceValue(document, map, entry, tail)] : addEntry(document, map, line);
  } else if (isScalar(map) && map.value === key) {
    // `- return` is short for `- return:`.
    const [from, to] = map.range;
    const list = document.at(above.slice(0, -1));
    yield {
      from,
      to,
      insert: isBlock(list) ? shift(line, document.column(from)) : `{ ${memberInBrackets(line)} }`,
    };
  } else if (!document.root) {
    yield {
      from: document.text.trim() ? document.text.length : 0,
      to: document.text.length,
      insert: `${line}\n`,
    };
  } else if (!map || (isScalar(map) && map.value === null)) {
    yield* putValue(document, above, shift(`\n${line}`, styleOf(document).indent));
  }
}

function* replaceItem(
  document: Document,
  list: YAMLSeq.Parsed,
  index: number,
  tail: string,
): Generator<Change> {
  const item = list.items[index];
  if (!item) return;
  const [from, to] = [item.range[0], document.endOf(item)];
  if (list.flow) return yield { from, to, insert: memberInBrackets(`key:${tail}`).slice("key: ".length) };
  // A block starts on the dash's line.
  const margin = /^\n( *)/.exec(tail)?.[1]?.length ?? 0;
  const gap = document.text[from - 1] === "-" ? " " : "";
  const column = document.column(from) + gap.length;
  yield { from, to, insert: gap + shift(shift(tail, -margin).trimStart(), column) };
}

function replaceValue(document: Document, map: YAMLMap.Parsed, entry: Entry, tail: string): Change {
  const { text } = document;
  const { key, value } = entry;
  const [colon, end] = [document.afterColon(entry), document.endOf(entry)];
  if (map.flow) {
    const insert = memberInBrackets(`key:${tail}`).slice("key:".length);
    return { from: colon, to: end, insert: colon === key.range[1] ? `:${insert}` : insert };
  }
  const column = document.column(key.range[0]);
  const [, head = "", body = ""] = /^([^\n]*)([^]*)$/.exec(shift(tail, column)) ?? [];
  const isInline = !isEmpty(value) && !isBlock(value) && !isBlockScalar(value);
  if (isInline && head !== "" && body === "")
    return { from: value!.range[0], to: end, insert: head.trimStart() };
  // The comment on the key's line stays on it.
  const afterHead = isInline ? end : colon;
  const comment = /\s+#.*/.exec(text.slice(afterHead, document.lineEnd(afterHead)))?.[0] ?? "";
  const to = isBlock(value) ? document.lineAfter(entry, column) - 1 : document.lineEnd(end);
  return { from: colon, to, insert: head + comment + body };
}

function* addEntry(document: Document, map: YAMLMap.Parsed, line: string): Generator<Change> {
  const last = map.items.at(-1);
  if (map.flow || !last) return yield addMember(document, map, map.items.length, memberInBrackets(line));
  const column = document.column(last.key.range[0]);
  const at = document.lineAfter(last, column);
  const beforeLast = map.items.at(-2);
  const isSpaced = column === 0 && beforeLast && document.text[document.lineAfter(beforeLast, 0)] === "\n";
  const insert = `${shiftAll(line, column)}\n`;
  if (isSpaced) yield { from: at, to: at, insert: `\n${insert}` };
  yield { from: at, to: at, insert };
}

export function* removeEntry(document: Document, path: Path): Generator<Change> {
  const [map, entry] = entryAt(document, path);
  const index = map.items.indexOf(entry);
  if (map.flow) return yield removeMember(document, map, index);
  const start = entry.key.range[0];
  const [from, to] = [document.lineStart(start), document.lineAfter(entry, document.column(start))];
  if (document.startsLine(start)) return yield* withoutLines(document, from, to, entry === map.items.at(-1));
  // The key shares its line with a dash, which the next key takes over.
  yield { from: start, to: to + document.text.slice(to).search(/\S|$/), insert: "" };
}

/** Removes whole lines, and the blank lines around them if a double gap would remain. */
export function* withoutLines(
  document: Document,
  from: number,
  to: number,
  isLast: boolean,
): Generator<Change> {
  const { text } = document;
  const above = /\n((?: *\n)*)$/.exec(text.slice(Math.max(0, from - 1000), from))?.[1]?.length ?? 0;
  const below = /^(?: *\n)*/.exec(text.slice(to))?.[0].length ?? 0;
  if (isLast && above > 0) yield { from: from - above, to, insert: "" };
  else if (
    !isLast &&
    (above > 0 || from === 0 || /:\s*(#.*)?\n$/.test(text.slice(document.lineStart(from - 1), from)))
  )
    yield { from, to: to + below, insert: "" };
  yield { from, to, insert: "" };
}

export function renameKey(document: Document, path: Path, name: string): Change {
  const [map, { key }] = entryAt(document, path);
  if (entryIn(map, name)) throw new Refusal(`There is a \`${name}\` here already.`);
  const isQuoted = isScalar(key) && key.type !== "PLAIN";
  const isWord = /^[\p{L}\p{N}_][\p{L}\p{N}_. -]*(?<! )$/u.test(name);
  return { from: key.range[0], to: key.range[1], insert: isWord && !isQuoted ? name : JSON.stringify(name) };
}

function entryAt(document: Document, path: Path): [YAMLMap.Parsed, Entry] {
  const [map, key] = [document.at(path.slice(0, -1)), String(path.at(-1))];
  refuseAlias(map);
  const entry = isMap(map) ? entryIn(map, key) : undefined;
  if (isMap(map) && entry) return [map, entry];
  throw new Refusal(`\`${key}\` is merged in from an anchor. Change it there, in the YAML.`);
}
