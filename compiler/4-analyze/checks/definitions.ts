import { writtenBy, savedBy } from "../../3-ir/walk.js";
import type { Subject } from "./subject.js";

const BY_GAP = {
  start: {
    code: "variable-unset",
    help: "Move the step that sets it above this one, or give it a starting value under `parameters`.",
  },
  branch: { code: "variable-unset", help: "Set it on that path too, or give it a starting value before." },
  "empty-loop": { code: "variable-maybe-unset", help: "Give it a starting value before the loop." },
} as const;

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
    const { code, help } = BY_GAP[gap.kind];
    const isStart = gap.kind === "start";
    const message = `\`${variable.name}\` ${isStart ? "is read before it is set" : `is unset ${gap.when}`}.`;
    const path = isStart ? [] : [{ span: gap.span, message: "this path skips it" }];
    report(code, span, message, { help, related: [...path, ...set] });
  }
}
