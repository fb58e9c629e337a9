import type { Span } from "../../compiler/1-parse/source.js";
import { labelOf } from "../../compiler/3-ir/label.js";
import type { Block, Step } from "../../compiler/3-ir/step.js";
import type { Type } from "../../compiler/3-ir/types.js";
import { hasControl, isLoop, isWritten } from "../../compiler/3-ir/walk.js";
import type { Probes } from "../../compiler/6-emit/typescript/probes.js";

/** A step, or a branch of one, that a test may reach. */
export interface Site {
  readonly kind: "step" | "branch";
  readonly span: Span;
  readonly label: string;
}

export interface StepSite extends Site {
  /** From the nearest loop iteration or file. */
  readonly id: string;
  readonly isLoop?: boolean;
  /** The type of a model's reply. */
  readonly output?: Type;
}

type BranchSite = StepSite & { readonly body: Block };

/** An `if` has two even with no `else`. A `switch` with no `default` may well have a case for every value. */
export function branchesOf(step: Step): BranchSite[] {
  if (!hasControl(step, "branch", "catch")) return [];
  const branch = (name: string, label: string, body: Block, span = step.span): BranchSite => ({
    kind: "branch",
    id: `${step.id}.${name}`,
    span,
    label,
    body,
  });
  switch (step.kind) {
    case "try":
      return [branch("catch", step.isForTimeout ? "on_timeout" : "on_error", step.handler)];
    case "if":
      return [
        branch("then", "if, when true", step.whenTrue),
        branch("else", "if, when false", step.whenFalse),
      ];
    case "switch":
      return [
        ...step.cases.map(({ name, body, span }, index) => {
          const [id = `case${index + 1}`] = /case\d+(?=\.\d+$)/.exec(body[0]?.id ?? "") ?? [];
          return branch(id, `case ${name}`, body, span);
        }),
        ...(step.otherwise.length > 0 ? [branch("default", "switch, by default", step.otherwise)] : []),
      ];
  }
}

/** Numbers the places of a workflow as it is emitted. */
export class StepSites implements Probes {
  readonly all: StepSite[] = [];

  atStep(step: Step): number | undefined {
    if (!isWritten(step) || step.kind === "try") return undefined;
    const { id, span } = step;
    const output = step.kind === "model" ? step.output?.type : undefined;
    return this.all.push({ kind: "step", id, span, label: labelOf(step), isLoop: isLoop(step), output }) - 1;
  }

  atBranch(step: Step, body: Block): number | undefined {
    const branch = branchesOf(step).find((each) => each.body === body);
    return branch && this.all.push(branch) - 1;
  }
}
