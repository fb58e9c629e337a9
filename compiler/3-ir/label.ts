import { show } from "../../runtime/core/index.js";
import { textOf } from "../1-parse/source.js";
import { constantOf } from "./constant.js";
import type { Step } from "./step.js";
import { canSuspend } from "./walk.js";

/** The step's type as it was written, and its name if it has one. */
export function labelOf(step: Step): string {
  const name = canSuspend(step) && step.name ? constantOf(step.name) : undefined;
  const written = step.kind === "assign" ? step.target.variables[0]?.name : name;
  const keyword = keywordOf(step);
  return written === undefined ? keyword : `${keyword} ${show(written)}`;
}

export function keywordOf(step: Step): string {
  if (step.kind === "contract") return step.role;
  return /^\w+$/.test(textOf(step.span)) && !step.isImplicit ? textOf(step.span) : step.kind;
}
