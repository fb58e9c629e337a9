import { useMemo, useState } from "react";
import { isWithin, obtain, withoutTries } from "../../runtime/core/index.js";
import type { Row, RunProgram } from "../../toolchain/studio/runs/protocol.js";
import { boxFinder, sceneOf, withAllOpen, type Box, type Scene, type SceneSource } from "../graph/scene.js";
import { outlineOf } from "../outline/index.js";
import { itemAt } from "../outline/outline.js";

/** Finds the innermost visible box for a step of the run. */
export type BoxFinder = (id: string) => Box | undefined;

/** The program that a run ran, as far as it is unfolded. */
export interface RunScene {
  readonly scene: Scene;
  readonly find: BoxFinder;
  readonly setOpen: (box: Box, isOpen: boolean) => void;
  readonly setAllOpen: (isOpen: boolean) => void;
}

export function useRunScene(program: RunProgram | undefined): RunScene | undefined {
  const [open, setOpen] = useState<SceneSource["open"]>(new Map());
  // Each reply of the server has its own copy of the program.
  const source = useMemo(() => program && sourceOf(program), [program?.key]);
  return useMemo(() => {
    const scene = source && sceneOf({ ...source, open });
    return (
      scene && {
        scene,
        find: boxFinder(scene),
        setOpen: ({ key }, isOpen) => setOpen(new Map(open).set(key, isOpen)),
        setAllOpen: (isOpen) => setOpen(withAllOpen(scene, open, isOpen)),
      }
    );
  }, [source, open]);
}

function sourceOf({ entry, texts, calls }: RunProgram): Omit<SceneSource, "open"> {
  const files = new Map(Object.entries(texts).map(([file, text]) => [file, { outline: outlineOf(text) }]));
  const marks = new Map<string, { modules: string[] }>();
  for (const { file, from, modules } of calls) {
    const root = files.get(file)?.outline?.root;
    const mark = root && obtain(marks, itemAt(root, from).key, () => ({ modules: [] }));
    if (mark) mark.modules = [...new Set([...mark.modules, ...modules])];
  }
  return { root: entry, files, marks };
}

/** Whether the box is the step itself, and not a block or a module around it. */
export function isStep(box: Box, id: string): boolean {
  return box.id.split(".").length === withoutTries(id).split(".").length;
}

export function titleOf(
  { id, name, kind: ownKind }: Pick<Row, "id" | "name" | "kind">,
  find: BoxFinder | undefined,
): { title: string; detail?: string } {
  const box = find?.(id);
  if (!box || !isStep(box, id)) return { title: name ?? ownKind ?? "" };
  const { title, kind, detail } = box.item;
  return { title: (name !== "task" && name) || title || kind, detail };
}

/** The item of the innermost iteration around a step. */
export function itemOf(rows: readonly Row[], id: string): string | undefined {
  return rows.findLast((row) => row.item !== undefined && isWithin(id, row.id))?.item;
}
