import { show } from "../../../runtime/core/index.js";
import { lineOf } from "../../1-parse/source.js";
import { constantOf } from "../../3-ir/constant.js";
import { keywordOf } from "../../3-ir/label.js";
import type { Block, Step } from "../../3-ir/step.js";
import { describe } from "../../3-ir/steps/index.js";
import { STRING } from "../../3-ir/types.js";
import { canSuspend, savedBy } from "../../3-ir/walk.js";
import { emitSizeClaims } from "./bounds.js";
import { factsOf } from "./expressions.js";
import type { Scope } from "./file.js";
import { emitOutput } from "./saving.js";
import { emitStep } from "./steps/index.js";
import { comment } from "./text.js";

export function emitBlock(scope: Scope, block: Block): string {
  return scope.file.block(emitSteps(scope, block));
}

export function emitSteps(scope: Scope, block: Block): string[] {
  const { analysis, marks } = scope.file;
  const steps = analysis.liveness.stepsThatMatter(block).flatMap((step) => {
    const statements = [
      ...emitSizeClaims(scope, step),
      ...emitStep(scope, step),
      ...emitJoinedOutput(scope, step),
    ];
    const [first, ...others] = marks?.step(step, statements) ?? statements;
    return first === undefined ? [] : [[...commentsOn(step), first].join("\n"), ...others];
  });
  return [...(marks?.entering(block) ?? []), ...steps];
}

/** The output of a step with blocks is the text of its steps' outputs, unless it collects a result. */
function emitJoinedOutput(scope: Scope, step: Step): string[] {
  return describe(step).blocks && !savedBy(step) ? emitOutput(scope, step, { facts: factsOf(STRING) }) : [];
}

function commentsOn(step: Step): string[] {
  if (step.isImplicit) return [];
  const name = canSuspend(step) && step.name ? constantOf(step.name) : undefined;
  const detail = step.kind === "contract" ? step.text : show(name ?? "");
  return [
    comment(`line ${lineOf(step.span)}: ${keywordOf(step)} ${detail}`),
    ...(step.kind === "model"
      ? step.ensures.map(({ text, condition }) => comment(`line ${lineOf(condition.span)}: ensures ${text}`))
      : []),
  ];
}
