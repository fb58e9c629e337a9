import type { Block, Step } from "../../compiler/3-ir/step.js";
import { blocksOf, canSuspend, isLoop, modulesOf } from "../../compiler/3-ir/walk.js";
import { withoutTries } from "../../runtime/core/index.js";

/** A journal's position, less the numbers of tries and of a model's calls, which the semantics does not count. */
export function plainPath(position: string): string {
  return withoutTries(position).replace(/\.tool\.\d+\.\d+/g, ".tool");
}

/**
 * The order of positions in the program's text, which is the order in which the semantics runs concurrent work.
 * A step's first try comes before its second, and its blocks, such as its handler, last.
 */
export function comparePositions(a: string, b: string): number {
  const [left, right] = [a.split("."), b.split(".")];
  const index = left.findIndex((part, at) => part !== right[at]);
  const [x, y] = [left[index], right[index]];
  if (x === undefined || y === undefined) return left.length - right.length;
  return rankOf(x) - rankOf(y) || x.localeCompare(y, "en", { numeric: true });
}

function rankOf(part: string): number {
  if (/^(\d|tool$|$)/.test(part)) return 0;
  return part === "answer" ? 1 : part.startsWith("try") ? 2 : 3;
}

/** Finds the steps that reach outside the program by their plain paths. */
export class Positions {
  private readonly byId = new Map<Block, Map<string, Step[]>>();

  /** There are several only where a run picks among modules. */
  stepsAt(block: Block, path: string): Step[] {
    const steps = this.indexOf(block);
    const parts = path.split(".");
    return Array.from({ length: parts.length + 1 }, (_, length) => length).flatMap((length) =>
      (steps.get(parts.slice(0, length).join(".")) ?? []).flatMap((step) =>
        this.inside(step, parts.slice(length)),
      ),
    );
  }

  private inside(step: Step, rest: readonly string[]): Step[] {
    const [first, ...others] = rest;
    if (first === undefined) return canSuspend(step) && step.kind !== "call" ? [step] : [];
    if (isLoop(step)) return this.stepsAt(step.body, others.join("."));
    if (step.kind === "model" && first !== "tool") return [];
    const path = (step.kind === "model" ? others : rest).join(".");
    return modulesOf(step).flatMap(({ module }) => this.stepsAt(module.body, path));
  }

  private indexOf(block: Block): Map<string, Step[]> {
    const known = this.byId.get(block);
    if (known) return known;
    const steps = new Map<string, Step[]>();
    const add = (step: Step): void => {
      steps.set(step.id, [...(steps.get(step.id) ?? []), step]);
      // The ids in a loop's body start again.
      if (!isLoop(step)) blocksOf(step).flat().forEach(add);
    };
    block.forEach(add);
    this.byId.set(block, steps);
    return steps;
  }
}
