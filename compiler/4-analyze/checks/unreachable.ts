import { isTruthy } from "../../../runtime/core/index.js";
import { constantOf } from "../../3-ir/constant.js";
import { blocksOf, reachable } from "../../3-ir/walk.js";
import type { Subject } from "./subject.js";

/** Every written step can run. */
export function checkReachability({ workflow, steps, report }: Subject): void {
  for (const block of [workflow.body, ...steps.flatMap(blocksOf)]) {
    const { length } = reachable(block);
    const [exit, first] = [block[length - 1], block.slice(length).find((step) => !step.isImplicit)];
    if (!exit || !first) continue;
    report("step-unreachable", first.span, "This step can never run.", {
      related: [{ span: exit.span, message: "every path leaves here" }],
      help: "Remove it, or move it up.",
    });
  }
  for (const step of steps) {
    if (step.kind !== "if" && step.kind !== "while") continue;
    const settled = constantOf(step.condition);
    if (settled === undefined) continue;
    const [whenTrue, whenFalse = []] = blocksOf(step);
    const first = (isTruthy(settled) ? whenFalse : whenTrue)?.[0];
    if (first)
      report("step-unreachable", first.span, "This step can never run.", {
        related: [{ span: step.condition.span, message: `this is always ${isTruthy(settled)}` }],
      });
  }
}
