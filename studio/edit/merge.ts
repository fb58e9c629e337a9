import { diffLines } from "diff";
import { changed, type Change } from "../../toolchain/yaml-edit/document.js";

/** The runs of lines that differ, by their places in `before`. */
export function changesBetween(before: string, after: string): Change[] {
  const changes: Change[] = [];
  let at = 0;
  for (const { added, removed, value } of diffLines(before, after)) {
    const to = added ? at : at + value.length;
    if (added || removed) {
      const { from, insert } = changes.at(-1)?.to === at ? changes.pop()! : { from: at, insert: "" };
      changes.push({ from, to, insert: added ? insert + value : insert });
    }
    at = to;
  }
  return changes;
}

/** A text with the changes of two people in it. Undefined if any of theirs touch. */
export function merged(base: string, mine: string, theirs: string): string | undefined {
  const changes = [...changesBetween(base, mine), ...changesBetween(base, theirs)].toSorted(
    (a, b) => a.from - b.from,
  );
  const isApart = changes.every(({ from }, index) => index === 0 || changes[index - 1]!.to < from);
  return isApart ? changes.reduceRight(changed, base) : undefined;
}
