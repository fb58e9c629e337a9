import type { Subject } from "./subject.js";

/** A model step sends something to answer. */
export function checkEmptyPrompts({ steps, report }: Subject): void {
  for (const step of steps) {
    if (step.kind !== "model" || step.attach.length > 0 || step.messages) continue;
    const { instruction } = step;
    // An empty prompt file is an error already.
    const isInPlace = instruction.span.file === step.span.file;
    if (instruction.kind === "literal" && String(instruction.value).trim() === "" && isInPlace)
      report("prompt-empty", instruction.span, "This instruction is empty.", {
        help: "Say what the model is to do.",
      });
  }
}
