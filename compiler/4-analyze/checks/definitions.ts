import { writtenBy, savedBy } from "../../3-ir/walk.js";
import type { Subject } from "./subject.js";

/** Every read comes after a write, on every path. */
export function checkDefinitions({ steps, flow, liveness, report }: Subject): void {
  for (const read of liveness.readsOf(steps)) {
    const gap = flow.factAt(read)?.gap;
    if (!gap || gap.kind === "certain-loop" || gap.kind === "excluded" || read.isOptional) continue;
    const { variable, span } = read;
    const setter = steps.find((step) => writtenBy(step).includes(variable));
    const set = setter
      ? [{ span: savedBy(setter)?.span ?? setter.span, message: `\`${variable.name}\` is set here` }]
      : [];
    if (gap.kind === "start") {
      const help =
        "Move the step that sets it above this one, or give it a starting value under `parameters`.";
      report("variable-unset", span, `\`${variable.name}\` is read before it is set.`, {
        help,
        related: set,
      });
    } else {
      report(
        gap.kind === "branch" ? "variable-unset" : "variable-maybe-unset",
        span,
        `\`${variable.name}\` is unset ${gap.when}.`,
        {
          help:
            gap.kind === "branch"
              ? "Set it on that path too, or give it a starting value before."
              : "Give it a starting value before the loop.",
          related: [{ span: gap.span, message: "this path skips it" }, ...set],
        },
      );
    }
  }
}
