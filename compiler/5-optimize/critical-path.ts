import type { Block, Step } from "../3-ir/step.js";
import { blocksOf, modulesOf, reachable } from "../3-ir/walk.js";
import type { Workflow } from "../3-ir/workflow.js";

/** The longest chain of model steps that wait for each other, with the calls that lead to them. A loop counts once. */
export function criticalPath(entry: Workflow): Step[] {
  const paths = new Map<Workflow, Step[]>();
  const throughModule = (module: Workflow): Step[] => {
    if (!paths.has(module)) paths.set(module, []).set(module, throughBlock(module.body));
    return paths.get(module) ?? [];
  };
  const throughBlock = (block: Block): Step[] =>
    reachable(block).flatMap((step) => {
      if (step.kind === "model") return [step];
      if (step.kind !== "call") return longest(blocksOf(step).map(throughBlock));
      const inner = longest(modulesOf(step).map(({ module }) => throughModule(module)));
      return inner.length > 0 ? [step, ...inner].slice(0, MAX_LENGTH) : [];
    });
  return throughModule(entry);
}

/** Modules that each call the next twice would otherwise double the path at every level. */
const MAX_LENGTH = 100_000;

export function modelStepsOn(path: readonly Step[]): number {
  return path.filter(({ kind }) => kind === "model").length;
}

function longest(paths: readonly Step[][]): Step[] {
  return paths.reduce((best, path) => (modelStepsOn(path) > modelStepsOn(best) ? path : best), []);
}
