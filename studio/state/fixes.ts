import type { Problem } from "../../toolchain/studio/protocol.js";
import type { Box } from "../graph/scene.js";
import { commitField } from "./drafts.js";
import { refreshOutline } from "./files.js";
import { notify, studio, useStudio } from "./store.js";

/** Applies the checker's replacement. If the text has changed, that is the one which the next report gives. */
export async function applyFix({ file, item }: Box, seen: Problem): Promise<void> {
  commitField();
  await nextReport();
  const { files, marks } = studio();
  const { editor, isBroken } = files.get(file)!;
  const distanceOf = ({ from }: Problem): number => Math.abs(from - seen.from);
  const [problem] = (marks.get(item.key)?.problems ?? [])
    .filter(({ message, replacement }) => message === seen.message && replacement === seen.replacement)
    .toSorted((a, b) => distanceOf(a) - distanceOf(b));
  if (!problem || isBroken) return notify("That problem is no longer there");
  editor.dispatch({ changes: { from: problem.from, to: problem.to, insert: problem.replacement } });
  refreshOutline(file);
}

async function nextReport(): Promise<void> {
  if (studio().isChecked) return;
  await new Promise<void>((resolve) => {
    const stop = useStudio.subscribe(({ isChecked }) => isChecked && resolve(stop()));
  });
}
