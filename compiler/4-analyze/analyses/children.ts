import type { CallStep, Step } from "../../3-ir/step.js";
import { stepsIn } from "../../3-ir/walk.js";
import type { Program } from "../../3-ir/workflow.js";

export function isIsolated(step: Step): step is CallStep & Required<Pick<CallStep, "isolatedAt">> {
  return step.kind === "call" && step.isolatedAt !== undefined;
}

export function hasChildren({ workflows }: Program): boolean {
  return workflows.some(({ body }) => stepsIn(body).some(isIsolated));
}
