/** Edits of YAML as the smallest changes to its text. Nothing here touches the page, and lines end in `\n`. */

import { isSeq, visit, type ParsedNode } from "yaml";
import { withLineFeeds } from "../../runtime/files/lines.js";
import { changed, Document, Refusal, type Change, type Path } from "./document.js";
import { insertItem, itemSource, removeItem } from "./lists.js";
import { putValue, removeEntry, renameKey } from "./maps.js";
import {
  firstThatMeans,
  listIn,
  mapIn,
  meaningOf,
  meaningOfText,
  meaningOfValue,
  updated,
  type Meaning,
} from "./meaning.js";
import { setText } from "./scalars.js";
import { blockOf, styleOf, tailOf, tailOfSource } from "./style.js";

export { Refusal, type Change, type Path };

export const BROKEN = "The YAML has a syntax error. Fix that first.";

/** The path of an item ends in its index. With `prune`, a list that is left empty goes too, with its key. */
export type Edit =
  | { readonly kind: "set"; readonly path: Path; readonly value: unknown }
  | { readonly kind: "write"; readonly path: Path; readonly source: string }
  | { readonly kind: "rename"; readonly path: Path; readonly name: string }
  | { readonly kind: "insert"; readonly path: Path; readonly value: unknown }
  | { readonly kind: "duplicate"; readonly path: Path }
  | { readonly kind: "remove"; readonly path: Path; readonly prune?: boolean }
  | { readonly kind: "move"; readonly path: Path; readonly to: Path; readonly prune?: boolean };

export interface Edited {
  readonly text: string;
  /** Each applies to the text that those before it leave. */
  readonly changes: readonly Change[];
  /** Where the subject of the edit is now. */
  readonly path: Path;
}

/** Throws a `Refusal` rather than change anything else in what the file means. */
export function applyEdit(text: string, edit: Edit): Edited {
  const editor = new Editor(text);
  const aliases = danglingAliases(editor.document.root);
  const path = editor.make(edit);
  const dangling = danglingAliases(editor.document.root).find((name) => !aliases.includes(name));
  if (dangling)
    throw new Refusal(`That would leave \`*${dangling}\` without its anchor \`&${dangling}\` above it.`);
  return { text: editor.changes.reduce(changed, text), changes: editor.changes, path };
}

/** Keeps the file's byte order mark and its kind of line ending. */
export function editFile(original: string, edits: readonly Edit[]): string {
  const mark = original.startsWith("\uFEFF") ? "\uFEFF" : "";
  const text = edits.reduce(
    (before, edit) => applyEdit(before, edit).text,
    withLineFeeds(original.slice(mark.length)),
  );
  return mark + text.replaceAll("\n", /\r\n?|\n/.exec(original)?.[0] ?? "\n");
}

class Editor {
  document: Document;
  readonly changes: Change[] = [];
  /** The document has a last line break that the file lacks. */
  private readonly isPadded: boolean;

  constructor(text: string) {
    this.isPadded = !text.endsWith("\n");
    this.document = new Document(this.isPadded ? `${text}\n` : text);
    if (this.document.error) throw new Refusal(BROKEN);
  }

  make(edit: Edit): Path {
    const { document } = this;
    const { path } = edit;
    switch (edit.kind) {
      case "set": {
        const { value } = edit;
        const ways =
          typeof value === "string"
            ? setText(document, path, value)
            : putValue(document, path, tailOf(value, styleOf(document)));
        this.revise(path, () => meaningOfValue(value), ways);
        return path;
      }
      case "write": {
        const meaning = meaningOfText(edit.source);
        const ways = putValue(document, path, tailOfSource(edit.source, styleOf(document)));
        this.revise(path, () => meaning, ways);
        return path;
      }
      case "rename": {
        const renamed = (map: Meaning): Meaning =>
          new Map([...mapIn(map)].map(([key, value]) => [key === path.at(-1) ? edit.name : key, value]));
        this.revise(path.slice(0, -1), renamed, [renameKey(document, path, edit.name)]);
        return [...path.slice(0, -1), edit.name];
      }
      case "insert":
        return this.insert(path, blockOf([edit.value], styleOf(document)), meaningOfValue(edit.value));
      case "duplicate":
        return this.insert(
          [...path.slice(0, -1), Number(path.at(-1)) + 1],
          itemSource(document, path, false),
          meaningOf(document.at(path)),
        );
      case "remove":
        this.remove(path, edit.prune, false);
        return path;
      case "move":
        return this.move(path, edit.to, edit.prune);
    }
  }

  /** `item` is a list of one, as YAML, and `added` is what its item must mean in the new place. */
  private insert(path: Path, item: string, added: Meaning): Path {
    const [list, index] = [path.slice(0, -1), Number(path.at(-1))];
    const ways = insertItem(this.document, list, index, item);
    this.revise(list, (items) => listIn(items).toSpliced(index, 0, added), ways);
    return path;
  }

  private remove(path: Path, prune: boolean | undefined, withComments: boolean): void {
    const [above, last] = [path.slice(0, -1), path.at(-1)];
    if (typeof last === "string") {
      const rest = (map: Meaning): Meaning => {
        const entries = [...mapIn(map)].filter(([key]) => key !== last);
        return entries.length > 0 || this.document.text[this.document.at(above)!.range[0]] === "{"
          ? new Map(entries)
          : null;
      };
      return this.revise(above, rest, [...removeEntry(this.document, path)]);
    }
    const ways = removeItem(this.document, path, withComments);
    this.revise(above, (items) => listIn(items).toSpliced(Number(last), 1), ways);
    const list = this.document.at(above);
    if (prune && isSeq(list) && list.items.length === 0 && !list.comment) this.remove(above, false, false);
  }

  private move(from: Path, to: Path, prune: boolean | undefined): Path {
    const depth = from.length - 1;
    const sharesList = to.length > depth && from.slice(0, -1).every((part, index) => part === to[index]);
    const distance = sharesList ? Number(to[depth]) - Number(from[depth]) : -1;
    if (to.length === from.length && (distance === 0 || distance === 1)) return from;
    if (distance === 0) throw new Refusal("A block cannot be moved into itself.");
    const [item, moved] = [itemSource(this.document, from, true), meaningOf(this.document.at(from))];
    this.remove(from, prune, true);
    return this.insert(distance > 0 ? to.with(depth, Number(to[depth]) - 1) : to, item, moved);
  }

  private revise(path: Path, update: (part: Meaning) => Meaning, ways: Iterable<Change>): void {
    const before = this.document;
    const [change, document] = firstThatMeans(updated(meaningOf(before.root), path, update), before, ways);
    this.changes.push(this.isPadded ? unpadded(change, before.text.length) : change);
    this.document = document;
  }
}

/** The same change to the text without its last line break. */
function unpadded(change: Change, length: number): Change {
  const { from, to, insert } = change;
  if (to < length) return change;
  return { from: Math.max(0, from - 1), to: length - 1, insert: `\n${insert}`.slice(0, -1) };
}

/** The aliases that no anchor comes before. */
function danglingAliases(root: ParsedNode | null): string[] {
  const [anchors, dangling] = [new Set<string | undefined>(), new Set<string>()];
  visit(root, {
    Alias: (_, { source }) => void (anchors.has(source) || dangling.add(source)),
    Value: (_, { anchor }) => void anchors.add(anchor),
  });
  return [...dangling];
}
