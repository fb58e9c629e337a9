import type { Span } from "../../compiler/1-parse/source.js";
import type { Block, Step } from "../../compiler/3-ir/step.js";
import { blocksOf, canSuspend, isLoop, modulesOf, stepsIn } from "../../compiler/3-ir/walk.js";
import type { Workflow } from "../../compiler/3-ir/workflow.js";
import { obtain, withoutTries } from "../../runtime/core/index.js";

const STEPS_BY_ID = new WeakMap<Block, Map<string, Step[]>>();

/** A journal's position, without the numbers of tries and of a model's calls, which the semantics does not count. */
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

/** The steps with an effect at a plain path. There are several only where a run picks among modules. */
export function stepsAt(block: Block, path: string): Step[] {
  const steps = obtain(STEPS_BY_ID, block, () => indexOf(block));
  const parts = path.split(".");
  return [...parts.keys(), parts.length].flatMap((length) =>
    (steps.get(parts.slice(0, length).join(".")) ?? []).flatMap((step) => inside(step, parts.slice(length))),
  );
}

function inside(step: Step, rest: readonly string[]): Step[] {
  const [first, ...others] = rest;
  if (first === undefined) return canSuspend(step) && step.kind !== "call" ? [step] : [];
  if (isLoop(step)) return stepsAt(step.body, others.join("."));
  if (step.kind === "model" && first !== "tool") return [];
  const path = (step.kind === "model" ? others : rest).join(".");
  return modulesOf(step).flatMap(({ module }) => stepsAt(module.body, path));
}

function indexOf(block: Block, steps = new Map<string, Step[]>()): Map<string, Step[]> {
  for (const step of block) {
    obtain(steps, step.id, () => []).push(step);
    // The ids in a loop's body start again.
    if (!isLoop(step)) indexOf(blocksOf(step).flat(), steps);
  }
  return steps;
}

/** The step, condition or parameter that Lean knows by this position. */
export function spanAt({ file, body, parameters, span }: Workflow, line: number, column: number): Span {
  const spans = [...stepsIn(body), ...parameters].map((each) => each.span);
  return (
    spans.find(({ start }) => {
      const position = file.positionAt(start);
      return position.line === line && position.column === column;
    }) ?? span
  );
}
