import { useMemo } from "react";
import { withoutTries } from "../../runtime/core/index.js";
import type { Row } from "../../toolchain/studio/runs/protocol.js";
import { boxFinder, type Box } from "../graph/scene.js";
import { useStudio } from "../state/store.js";

export type BoxFinder = (id: string) => Box | undefined;

/** Finds the innermost visible box for a step of a run of this file. */
export function useBoxes(file: string | undefined): BoxFinder {
  const scene = useStudio((state) => (state.root === file ? state.scene : undefined));
  return useMemo(() => (scene ? boxFinder(scene) : () => undefined), [scene]);
}

/** Whether the box is the step itself, and not a block or a module around it. */
export function isStep(box: Box, id: string): boolean {
  return box.id.split(".").length === withoutTries(id).split(".").length;
}

export function titleOf(
  { id, name, kind: ownKind }: Pick<Row, "id" | "name" | "kind">,
  find: BoxFinder,
): { title: string; detail?: string } {
  const box = find(id);
  if (box && isStep(box, id)) {
    const { title, kind, detail } = box.item;
    return { title: (name !== "task" && name) || title || kind, detail };
  }
  const isIteration =
    /\.\d+$/.test(id) &&
    box !== undefined &&
    isStep(box, id.replace(/\.\d+$/, "")) &&
    /^(while|for_each|parallel)$/.test(box.item.kind);
  return { title: name ?? (isIteration ? `iteration ${id.split(".").at(-1)}` : (ownKind ?? "")) };
}
