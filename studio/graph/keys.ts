import type { KeyboardEvent } from "react";
import type { Box, Scene } from "./scene.js";

/** The keys of a tree. Returns whether it handled the key. */
export function navigate(
  { key }: KeyboardEvent,
  scene: Scene,
  current: Box | undefined,
  select: (box: Box) => void,
  setOpen: (box: Box, isOpen: boolean) => void,
): boolean {
  const boxes = [...scene.boxes.values()].filter(({ item }) => item.kind !== "chatbot");
  const at = current ? boxes.indexOf(current) : -1;
  const go = (box: Box | undefined): void => void (box && boxes.includes(box) && select(box));
  const canFold = current?.isOpen !== undefined && current.item.role !== "file";
  if (key === "ArrowDown") go(boxes[at + 1]);
  else if (key === "ArrowUp") go(boxes[Math.max(0, at - 1)]);
  else if (key === "Home") go(boxes[0]);
  else if (key === "End") go(boxes.at(-1));
  else if (key === "ArrowLeft" && current) {
    if (canFold && current.isOpen) setOpen(current, false);
    else go(scene.parents.get(current));
  } else if (key === "ArrowRight" && current) {
    if (canFold && !current.isOpen) setOpen(current, true);
    else go(current.columns.flatMap((column) => column.boxes)[0]);
  } else return false;
  return true;
}
