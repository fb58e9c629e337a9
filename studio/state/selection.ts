/** Keeps the graph, the form and the text looking at the same step. */

import { EditorView } from "@codemirror/view";
import type { Place, Variable } from "../../toolchain/studio/protocol.js";
import { withAllOpen, type Box } from "../graph/scene.js";
import { itemAt, type Item } from "../outline/outline.js";
import { askForReport, load } from "./files.js";
import { showError, selectedBox, studio, update, updateScene } from "./store.js";

/** Shows a file in the graph. Whatever was open keeps its unsaved text. */
export async function openProgram(file: string): Promise<void> {
  if (studio().root === file && studio().failure === undefined) return;
  const fresh = { selected: undefined, variable: undefined, report: undefined, failure: undefined };
  updateScene({ root: file, shown: file, ...fresh });
  await load(file).catch((error: Error) => studio().root === file && update({ failure: error.message }));
  askForReport();
}

export function select(box: Box | undefined): void {
  update({ selected: box?.key, shown: box?.file ?? studio().root });
  const open = box && studio().files.get(box.file);
  if (box && open) moveCursor(open.editor, open.since?.mapPos(box.item.from) ?? box.item.from, "start");
}

function moveCursor(editor: EditorView, offset: number, y: "start" | "center"): void {
  const anchor = Math.min(offset, editor.state.doc.length);
  editor.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y, yMargin: 24 }) });
}

/** Selects the step, and the variable, that the cursor of the text is in. */
export function followCursor(file: string): void {
  const { files, report } = studio();
  const { editor, outline, since } = files.get(file)!;
  if (!outline || since) return;
  const { head } = editor.state.selection.main;
  const line = editor.state.doc.lineAt(head);
  const offset = Math.max(head, line.from + line.text.search(/[^\s-]|$/));
  const box = boxesAround(file, offset).at(-1);
  // A step that sets a variable without naming it is mentioned by its keyword.
  const isName = ({ from, to }: Place, name: string): boolean => editor.state.sliceDoc(from, to) === name;
  const variable = report?.variables.find(({ name, mentions }) =>
    mentions.some(
      (mention) =>
        mention.file === file && isName(mention, name) && mention.from <= head && head <= mention.to,
    ),
  );
  // A blank line between steps is no reason to jump to the top of the graph.
  const isBetweenSteps = box?.item.role === "file" && line.text.trim() === "";
  update({ selected: isBetweenSteps ? studio().selected : box?.key, variable: variable?.key });
}

/** The visible boxes that hold an offset, outermost first. Of a module that is open twice, those in use. */
function boxesAround(file: string, offset: number): Box[] {
  const state = studio();
  const prefixOf = ({ key }: Box): string => key.slice(0, key.lastIndexOf("/") + 1);
  const holding = [...(state.scene?.boxes.values() ?? [])].filter(
    ({ file: own, item }) => own === file && item.from <= offset && offset <= item.to,
  );
  const current = selectedBox(state);
  const inUse = holding.filter((box) => current && prefixOf(box) === prefixOf(current));
  return inUse.length > 0 ? inUse : holding;
}

/** Goes to a place in any file, and unfolds what hides it. */
export async function reveal({ file, from }: Pick<Place, "file" | "from">): Promise<void> {
  const boxes = [...(studio().scene?.boxes.values() ?? [])];
  if (!boxes.some((box) => [box, ...box.columns].some((each) => each.file === file))) await openProgram(file);
  const open = studio().files.get(file);
  if (!open) return;
  const item = open.outline && !open.isBroken ? itemAt(open.outline.root, from) : undefined;
  update({ selected: item && unfoldTo(file, item)?.key, shown: file, pane: "yaml" });
  moveCursor(open.editor, from, "center");
}

export function unfoldTo(file: string, item: Item): Box | undefined {
  for (;;) {
    const box = boxesAround(file, item.from).at(-1);
    if (!box || box.item === item || box.isOpen !== false || studio().open.get(box.key)) return box;
    updateScene({ open: new Map(studio().open).set(box.key, true) });
  }
}

/** Folds or unfolds a block, or opens a module in place. */
export function setOpen(box: Box, isOpen: boolean): void {
  updateScene({ open: new Map(studio().open).set(box.key, isOpen) });
  if (isOpen) for (const module of box.modules) load(module).catch(showError);
  else if (studio().selected !== undefined && !selectedBox(studio()))
    select(studio().scene?.boxes.get(box.key));
}

export function setAllOpen(isOpen: boolean): void {
  const { scene, open } = studio();
  updateScene({ open: withAllOpen(scene, open, isOpen) });
  if (studio().selected !== undefined && !selectedBox(studio())) select(undefined);
}

export function toggleVariable({ key }: Variable): void {
  update({ variable: studio().variable === key ? undefined : key });
}
