import { partsOf, type Expression } from "../../../3-ir/expression.js";
import { ANY, type Type } from "../../../3-ir/types.js";
import { Typing } from "../../../3-ir/typing.js";
import type { VariableTypes } from "../variable-types.js";
import { operandsOf, stepsIn } from "../../../3-ir/walk.js";
import type { Program, Workflow } from "../../../3-ir/workflow.js";
import type { Flow } from "./index.js";

/** Types any expression of a program as the checker does: by the paths that reach it. */
export function pathTyping(
  { workflows }: Program,
  flowOf: (workflow: Workflow) => Flow,
  types: VariableTypes,
): Typing {
  const reads = new Map<Expression, Type | undefined>();
  const typing = new Typing((read) => reads.get(read) ?? types.of(read.variable));
  for (const workflow of workflows) {
    const flow = flowOf(workflow);
    for (const step of stepsIn(workflow.body)) {
      const parts = partsOf(operandsOf(step));
      if (step.kind === "model") typing.bindAs(step.reply, step.output?.type ?? ANY);
      for (const part of parts) if (part.kind === "read") reads.set(part, flow.factAt(part)?.type);
      for (const part of parts) if (part.kind === "comprehension") typing.bind(part);
    }
  }
  return typing;
}
