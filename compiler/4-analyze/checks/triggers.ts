import { holdsFiles } from "../../3-ir/types.js";
import { suggest } from "../../diagnostics/suggest.js";
import type { Subject } from "./subject.js";

/** Each trigger gives every input that has no default, and only one that it can. */
export function checkTriggers({ workflow, liveness, report }: Subject): void {
  for (const trigger of workflow.triggers) {
    const inputs = liveness.inputsOf(workflow);
    const names = inputs.map(({ variable }) => variable.name);
    const given = trigger.kind === "webhook" ? trigger.webhook.input : undefined;
    if (given !== undefined && !names.includes(given)) {
      report("argument-unknown", trigger.span, `There is no input \`${given}\`.`, suggest(given, names));
      continue;
    }
    for (const { variable, span, type, default: fallback, paths } of inputs) {
      const { name } = variable;
      if (name === given && holdsFiles(type))
        report("type-mismatch", trigger.span, `\`${name}\` holds a file, which a webhook cannot give.`);
      if (name === given || (fallback ?? paths)) continue;
      const canName = trigger.kind === "webhook" && given === undefined;
      report("argument-missing", trigger.span, `This ${trigger.kind} cannot give the input \`${name}\`.`, {
        help: `Give \`${name}\` a default under \`parameters\`${canName ? ", or name it as the `input`" : ""}.`,
        related: [{ span, message: "it is required" }],
      });
    }
  }
}
