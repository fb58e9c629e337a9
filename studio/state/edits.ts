/** What the graph and the form do to the text. */

import { applyEdit, BROKEN, Refusal, type Edit } from "../../toolchain/yaml-edit/index.js";
import type { Box, Column, Source } from "../graph/scene.js";
import { isSamePath, itemsUnder, type Lane } from "../outline/outline.js";
import { refreshOutline, textOf } from "./files.js";
import { select, unfoldTo } from "./selection.js";
import { showError, notify, selectedBox, studio, update } from "./store.js";

/** A place between the items of a lane. */
export interface Target {
  readonly column: Source & { readonly lane: Lane };
  readonly index: number;
}

/** One step of undo. Returns the edit's refusal, if there is one, and otherwise selects what it made or moved. */
export function tryEdit({ file, text }: Source, edit: Edit): Refusal | undefined {
  const open = studio().files.get(file)!;
  try {
    // A path means something only in the text that it was read from.
    if (text !== textOf(open))
      throw new Refusal(
        open.isBroken ? BROKEN : `${file} has changed meanwhile, so nothing was done. Try again.`,
      );
    const { changes, path } = applyEdit(text, edit);
    open.editor.dispatch(...changes.map((change) => ({ changes: change, sequential: true })));
    refreshOutline(file);
    update({ shown: file });
    const { outline } = studio().files.get(file)!;
    const subject = itemsUnder(outline!.root).find((item) => isSamePath(item.path, path));
    if (subject && edit.kind !== "remove") select(unfoldTo(file, subject));
    return undefined;
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

export function edit(source: Source, wanted: Edit): boolean {
  const refusal = tryEdit(source, wanted);
  if (refusal) showError(refusal);
  return !refusal;
}

export function add({ column, index }: Target, value: unknown): void {
  const { lane } = column;
  if (lane.role !== "agent") return void edit(column, { kind: "insert", path: [...lane.path, index], value });
  const taken = lane.items.map(({ id }) => id);
  // A chatbot starts at `main`.
  edit(column, { kind: "set", path: [taken.length > 0 ? unusedName("new_agent", taken) : "main"], value });
}

export function unusedName(stem: string, taken: readonly string[]): string {
  let name = stem;
  for (let count = 2; taken.includes(name); count += 1) name = `${stem}_${count}`;
  return name;
}

export function canMove(box: Box, { column }: Target): boolean {
  const { path, role } = box.item;
  const isInside = isSamePath(column.lane.path.slice(0, path.length), path);
  return (
    column.file === box.file &&
    column.text === box.text &&
    column.lane.role === role &&
    role !== "agent" &&
    !isInside
  );
}

export function move(box: Box, { column, index }: Target): void {
  const to = [...column.lane.path, index];
  edit(box, { kind: "move", path: box.item.path, to, prune: placeOf(box)?.column.lane.isOptional });
}

/** To the place before or after in written order, which goes into blocks and out of them. */
export function moveBy(box: Box, direction: -1 | 1): void {
  const here = placeOf(box);
  const targets = targetsIn(studio().scene!.root).filter((target) => canMove(box, target));
  const at = targets.findIndex(({ column, index }) => column === here?.column && index === here.index);
  const target = at < 0 ? undefined : targets[direction < 0 ? at - 1 : at + 2];
  if (target) move(box, target);
}

function targetsIn({ columns }: Box): Target[] {
  return columns.flatMap((column) => [
    { column, index: 0 },
    ...column.boxes.flatMap((box, index) => [...targetsIn(box), { column, index: index + 1 }]),
  ]);
}

export function remove(box: Box): void {
  const place = placeOf(box);
  if (!place) return;
  const { column, index } = place;
  const next = column.boxes[index + 1] ?? column.boxes[index - 1] ?? studio().scene?.parents.get(box);
  if (!edit(box, { kind: "remove", path: box.item.path, prune: column.lane.isOptional })) return;
  update({ selected: next?.key });
  notify(`Deleted ${box.item.title || box.item.kind}`);
}

export function duplicate(box: Box): void {
  const { path } = box.item;
  if (typeof path.at(-1) === "number") edit(box, { kind: "duplicate", path });
}

function placeOf(box: Box): { column: Column; index: number } | undefined {
  const column = studio()
    .scene?.parents.get(box)
    ?.columns.find(({ boxes }) => boxes.includes(box));
  return column && { column, index: column.boxes.indexOf(box) };
}

/** Where a new item goes when no place was pointed at: after the selected one, or else at the end. */
export function defaultTarget(roles: readonly Lane["role"][]): Target | undefined {
  const { scene } = studio();
  for (let box = selectedBox(studio()) ?? scene?.root; box; box = scene?.parents.get(box)) {
    const [place, { file, text, item }] = [placeOf(box), box];
    // A folded box has lanes too, though it shows none.
    const columns = box.isOpen ? box.columns : item.lanes.map((lane) => ({ file, text, lane }));
    // An empty block takes the new step.
    const inner = columns.find(
      ({ lane }) =>
        roles.includes(lane.role) &&
        (lane.items.length === 0
          ? !lane.isOptional || columns.length === 1
          : !place || place.column.lane.role === "agent"),
    );
    if (inner) return { column: inner, index: inner.lane.items.length };
    if (place && roles.includes(place.column.lane.role)) return { ...place, index: place.index + 1 };
  }
  return undefined;
}
