import { isNumeric, valuesOfType } from "../../3-ir/types.js";
import { toolArgumentsOf } from "../../3-ir/walk.js";
import { scriptIn } from "../scripts/index.js";
import type { Subject } from "./subject.js";

/** Each placeholder in a command or in Python code is in a position where its value can be escaped. */
export function checkScripts({ steps, flow, report }: Subject): void {
  const parts = steps
    .flatMap(toolArgumentsOf)
    .flatMap((given) => scriptIn(given, given.argument)?.parts ?? []);
  for (const part of parts) {
    if (part === null || typeof part === "string" || !part.hazard) continue;
    const type = flow.typing.of(part.value);
    if (isNumeric(type) || valuesOfType(type)) continue;
    report(
      "placeholder-unsafe",
      part.value.span,
      `A value cannot be escaped ${part.hazard}, so the step fails unless it is one plain word.`,
      {
        help: "Pass it as an argument or in a variable. If it is meant as code, build the whole text with `let`, and give the tool that one placeholder.",
      },
    );
  }
}
