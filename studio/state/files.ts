/** Open files: their text, the outline that follows it, and what the checker says. */

import { setDiagnostics } from "@codemirror/lint";
import { MapMode } from "@codemirror/state";
import type { ViewUpdate } from "@codemirror/view";
import type { Drafts, Place, Report, SavedFile } from "../../toolchain/studio/protocol.js";
import { ApiError, get, send } from "../api.js";
import { plainText } from "../../toolchain/yaml-edit/line-endings.js";
import { inheritKeys, outlineOf } from "../outline/index.js";
import { itemAt, itemsUnder } from "../outline/outline.js";
import { diagnosticsOf, promptEditor, yamlEditor } from "../text/editor.js";
import { record } from "./history.js";
import { followCursor } from "./selection.js";
import { showError, studio, update, updateScene, withFile, type Marks, type OpenFile } from "./store.js";

/** How long typing must pause before the graph follows, and then before the checker is asked. */
const PAUSE_MS = { outline: 120, report: 80 } as const;

const outlineTimers = new Map<string, number>();
let reportTimer: number | undefined;
/** Incremented by each change that makes a pending report stale. */
let generation = 0;

/** Stands for a file that its first save will make. */
export const UNWRITTEN: SavedFile = { text: "", version: "" };

export async function load(file: string, ifMissing?: SavedFile): Promise<void> {
  if (studio().files.has(file)) return;
  const saved = (await get<SavedFile | null>("file", { file })) ?? ifMissing;
  if (!saved) throw new ApiError(404, `There is no file ${file}.`);
  if (studio().files.has(file)) return;
  const text = plainText(saved.text);
  const isPrompt = !/\.ya?ml$/i.test(file);
  const editor = (isPrompt ? promptEditor : yamlEditor)(file, text, (change) => onEditorUpdate(file, change));
  const outline = isPrompt ? undefined : outlineOf(text);
  const isBroken = !isPrompt && !outline;
  updateScene(withFile(file, { editor, isPrompt, saved, outline, isDirty: false, isBroken }));
  askForReport();
}

export function textOf({ editor }: OpenFile): string {
  return editor.state.doc.toString();
}

function onEditorUpdate(file: string, change: ViewUpdate): void {
  const { docChanged, selectionSet, changes, state, view, transactions } = change;
  if (docChanged) {
    for (const transaction of transactions) if (transaction.docChanged) record(file, transaction);
    const { since, saved } = studio().files.get(file)!;
    const isDirty = state.doc.toString() !== plainText(saved.text);
    update({
      ...withFile(file, { isDirty, since: since?.composeDesc(changes.desc) ?? changes.desc }),
      isChecked: false,
    });
    generation += 1;
    clearTimeout(outlineTimers.get(file));
    outlineTimers.set(file, setTimeout(refreshOutline, PAUSE_MS.outline, file));
  } else if (selectionSet && view.hasFocus) followCursor(file);
}

/** Half-typed YAML keeps the last good outline. */
export function refreshOutline(file: string): void {
  const open = studio().files.get(file);
  clearTimeout(outlineTimers.get(file));
  if (!outlineTimers.delete(file) || !open) return;
  if (open.isPrompt) return askForReport();
  const outline = outlineOf(textOf(open), open.outline?.language);
  if (outline && open.outline)
    inheritKeys(outline, open.outline, (offset) => open.since!.mapPos(offset, 1, MapMode.TrackAfter));
  if (outline) updateScene(withFile(file, { outline, since: undefined, isBroken: false }));
  else update(withFile(file, { isBroken: true }));
  if (open.editor.hasFocus) followCursor(file);
  askForReport();
}

export function texts(file: string): Drafts {
  const all = [...studio().files].map(([name, open]) => [name, textOf(open)]);
  return { file, texts: Object.fromEntries(all) };
}

export function askForReport(): void {
  generation += 1;
  clearTimeout(reportTimer);
  reportTimer = setTimeout(() => void fetchReport().catch(showError), PAUSE_MS.report);
}

async function fetchReport(): Promise<void> {
  const [{ root, files, outage }, asked] = [studio(), generation];
  if (root === undefined || !files.has(root) || outage || outlineTimers.size > 0) return;
  const report = await send<Report>("POST", "report", texts(root));
  if (asked !== generation) return;
  for (const [file, { editor }] of studio().files) {
    const problems = report.problems
      .map((problem) => ({ ...problem, ...(problem.inPrompt?.file === file && problem.inPrompt) }))
      .filter((problem) => problem.file === file);
    editor.dispatch(setDiagnostics(editor.state, diagnosticsOf(problems, editor.state.doc.length)));
  }
  updateScene({ report, marks: marksOf(report), isChecked: true });
}

function marksOf({ problems, calls, variables }: Report): Map<string, Marks> {
  const { files, scene, marks: old } = studio();
  const marks = new Map<string, Marks>();
  const marksAt = ({ file, from }: Place): Marks | undefined => {
    const { outline, isBroken } = files.get(file) ?? {};
    if (!outline || isBroken) return undefined;
    const { key } = itemAt(outline.root, from);
    if (!marks.has(key)) marks.set(key, { problems: [], modules: [], sets: [], reads: [] });
    return marks.get(key);
  };
  const addOnce = <T>(list: T[] | undefined, each: T): void =>
    void (list?.includes(each) || list?.push(each));
  for (const problem of problems) marksAt(problem)?.problems.push(problem);
  for (const call of calls) for (const module of call.modules) addOnce(marksAt(call)?.modules, module);
  for (const variable of variables)
    for (const mention of variable.mentions) addOnce(marksAt(mention)?.[mention.role], variable);

  // The checker sees nothing of a file that is half typed, so its graph and its open modules stay as they were.
  const visible = [...new Set([...(scene?.boxes.values() ?? [])].map(({ file }) => files.get(file)!))];
  if (!visible.some(({ isBroken }) => isBroken)) return marks;
  for (const { outline, isBroken } of visible) {
    for (const { key } of outline ? itemsUnder(outline.root) : []) {
      const kept = old.get(key);
      // An old problem's place may no longer be its own, and its fix would land on other text.
      if (kept) marks.set(key, isBroken ? kept : { ...kept, problems: marks.get(key)?.problems ?? [] });
    }
  }
  return marks;
}
