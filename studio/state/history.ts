/** One undo history for all open files. It holds only the user's own edits. */

import { Annotation, Transaction, type ChangeDesc, type ChangeSet } from "@codemirror/state";
import type { SavedFile } from "../../toolchain/studio/protocol.js";
import { refreshOutline } from "./files.js";
import { openProgram, reveal } from "./selection.js";
import { showError, studio, update, withFile } from "./store.js";

export type Direction = "undo" | "redo";
export type History = Readonly<Record<Direction, readonly Entry[]>>;

interface Entry {
  readonly file: string;
  /** What takes the edit back. Absent once someone else has changed the same lines. */
  readonly changes?: ChangeSet;
  /** The disk's version that the earlier text was based on, if the edit moved on to another. */
  readonly base?: SavedFile;
  /** When it was last extended by typing. */
  readonly typedAt?: number;
  /** The program and the box that were shown. */
  readonly root?: string;
  readonly selected?: string;
}

/** Marks an edit that takes the disk's text in place of the user's. Undoing it brings the conflict back. */
export const formerBase = Annotation.define<SavedFile>();

/** A longer pause in typing starts a new entry. */
const PAUSE_MS = 500;

/** Every change of a text comes through here. Someone else's is marked with `Transaction.remote`. */
export function record(file: string, transaction: Transaction): void {
  const { history, root, selected } = studio();
  const { undo, redo } = history;
  if (transaction.annotation(Transaction.remote)) {
    const { desc } = transaction.changes;
    return update({ history: { undo: rebased(undo, file, desc), redo: rebased(redo, file, desc) } });
  }
  const changes = transaction.changes.invert(transaction.startState.doc);
  const entry = { file, changes, base: transaction.annotation(formerBase), root, selected };
  if (transaction.isUserEvent("undo")) return update({ history: { undo, redo: [...redo, entry] } });
  if (transaction.isUserEvent("redo")) return update({ history: { undo: [...undo, entry], redo } });

  const isTyped = transaction.isUserEvent("input.type") || transaction.isUserEvent("delete");
  const [last, now] = [undo.at(-1), Date.now()];
  const earlier =
    isTyped && last?.file === file && now - (last.typedAt ?? 0) < PAUSE_MS ? last.changes : undefined;
  const entries =
    earlier && touches(earlier, transaction.changes)
      ? [...undo.slice(0, -1), { ...entry, changes: changes.compose(earlier), typedAt: now }]
      : [...undo, { ...entry, typedAt: isTyped ? now : undefined }];
  update({ history: { undo: entries, redo: [] } });
}

/** The entries as they apply after someone else's change. */
function rebased(entries: readonly Entry[], file: string, outside: ChangeDesc): Entry[] {
  // From the text that an entry applies to, all that is to stay.
  let kept = outside;
  const rebase = (entry: Entry): Entry => {
    const { changes } = entry;
    if (entry.file !== file || !changes) return entry;
    const mapped = touches(changes, kept) ? undefined : changes.map(kept);
    kept = mapped ? kept.mapDesc(changes, true) : changes.invertedDesc.composeDesc(kept);
    return { ...entry, changes: mapped };
  };
  return entries.toReversed().map(rebase).toReversed();
}

/** Both are changes of the same text. */
function touches(one: ChangeDesc, other: ChangeDesc): boolean {
  let isTouching = false;
  one.iterChangedRanges((from, to) => (isTouching ||= other.touchesRange(from, to) !== false));
  return isTouching;
}

export function undoOrRedo(direction: Direction): void {
  const { history, files } = studio();
  const entry = history[direction].at(-1);
  if (!entry) return;
  update({ history: { ...history, [direction]: history[direction].slice(0, -1) } });
  const { file, changes, base } = entry;
  if (!changes) return showError(`That edit stays, since those lines of ${file} have changed on disk.`);

  const { editor, saved, onDisk = saved } = files.get(file)!;
  if (base)
    update(withFile(file, { saved: base, onDisk: onDisk?.version === base.version ? undefined : onDisk }));
  let anchor = 0;
  changes.iterChangedRanges((_from, _to, start, end) => (anchor = editor.hasFocus ? end : start));
  editor.dispatch({
    changes,
    selection: { anchor },
    scrollIntoView: true,
    userEvent: direction,
    annotations: base && formerBase.of(saved),
  });
  refreshOutline(file);
  if (!editor.hasFocus) void show(entry, anchor);
}

async function show({ file, root, selected }: Entry, offset: number): Promise<void> {
  if (root !== undefined && root !== studio().root) await openProgram(root);
  const { isPrompt, editor } = studio().files.get(file)!;
  // A prompt file is shown in its step's form.
  if (isPrompt) update({ selected });
  // A file of tests has no graph.
  else if (/\.test\.ya?ml$/i.test(file))
    update({ selected, shown: editor.state.doc.length > 0 ? file : root });
  else await reveal({ file, from: offset + editor.state.sliceDoc(offset).search(/[^\s-]|$/) });
}

export function historyWithout(file: string): History {
  const { undo, redo } = studio().history;
  const isOther = (entry: Entry): boolean => entry.file !== file;
  return { undo: undo.filter(isOther), redo: redo.filter(isOther) };
}
