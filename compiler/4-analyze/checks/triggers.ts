import type { Subject } from "./subject.js";

/** Each trigger gives every input that has no default. */
export function checkTriggers({ workflow, liveness, report }: Subject): void {
  for (const trigger of workflow.triggers)
    for (const { variable, span, default: fallback, paths } of liveness.inputsOf(workflow)) {
      const { name } = variable;
      if (fallback ?? paths) continue;
      report("argument-missing", trigger.span, `This ${trigger.kind} cannot give the input \`${name}\`.`, {
        help: `Give \`${name}\` a default under \`parameters\`.`,
        related: [{ span, message: "it is required" }],
      });
    }
}
