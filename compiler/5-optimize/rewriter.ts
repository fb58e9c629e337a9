import { readsIn, type Variable } from "../3-ir/expression.js";
import type { Block } from "../3-ir/step.js";
import { operandsOf, stepsIn, withBlocks, withModules, writtenBy } from "../3-ir/walk.js";
import type { Program, Workflow } from "../3-ir/workflow.js";
import type { Liveness } from "../4-analyze/analyses/liveness.js";
import type { ReorderRules } from "./reorder-rules.js";

/** The context in which one file's body is rewritten. */
export interface Rewriter {
  /** Of the program as it was written. */
  readonly liveness: Liveness;
  readonly reorderRules: ReorderRules;
  /** Takes the outputs that nothing reads, so that moving a step cannot make one overwrite another. */
  readonly discarded: Variable;
  fresh(name: string, role?: Variable["role"]): Variable;
  /** Collects the steps, and the loops, that are made concurrent. */
  readonly overlaps: Block[];
}

/** The program with a new body for each of its workflows, in their order. */
export function withBodies(program: Program, bodies: readonly Block[]): Program {
  const copies = new Map(program.workflows.map((workflow) => [workflow, { ...workflow }]));
  const copyOf = (workflow: Workflow): Workflow => copies.get(workflow) ?? workflow;
  const relink = (block: Block): Block => block.map((step) => withBlocks(withModules(step, copyOf), relink));
  for (const [index, copy] of [...copies.values()].entries()) copy.body = relink(bodies[index] ?? []);
  return { ...program, entry: copyOf(program.entry), workflows: [...copies.values()] };
}

/** Makes variables that the workflow does not have yet. */
export function freshIn({ body, parameters, previousOutput }: Workflow): Rewriter["fresh"] {
  const steps = stepsIn(body);
  const variables = [
    ...steps.flatMap(writtenBy),
    ...[...parameters, ...readsIn(steps.flatMap(operandsOf))].map(({ variable }) => variable),
  ];
  let last = variables.reduce((max, { index }) => Math.max(max, index), previousOutput?.index ?? 0);
  return (name: string, role: Variable["role"] = "builtin"): Variable => ({
    name,
    role,
    index: (last += 1),
  });
}
