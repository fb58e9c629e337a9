import { unwrapped, type Expression, type Variable } from "../../3-ir/expression.js";
import type { Block, ModelStep } from "../../3-ir/step.js";
import { blocksOf, hasControl, reachable, writtenBy } from "../../3-ir/walk.js";
import type { Workflow } from "../../3-ir/workflow.js";

/** The ids of the steps whose first reply is sure to be the workflow's result, so that a chat can show it as it is written. */
export function answerStepsOf({ body, parameters }: Workflow): string[] {
  const takesMessage = parameters.some(({ variable }) => variable.name === "message");
  return takesMessage ? answersIn(body, undefined) : [];
}

/** Goes backward. `returned` is the variable that is returned next, with nothing on the way that can fail or wait. */
function answersIn(block: Block, after: Variable | undefined): string[] {
  const found: string[] = [];
  let returned = after;
  for (const step of reachable(block).toReversed()) {
    const setsIt = returned !== undefined && writtenBy(step).includes(returned);
    if (step.kind === "return") returned = variableIn(step.value);
    else if (step.kind === "assign" || step.kind === "output") {
      const isHarmless = step.isImplicit === true || variableIn(step.value) !== undefined;
      returned = setsIt ? variableIn(step.value) : isHarmless ? returned : undefined;
    } else {
      if (step.kind === "model" && setsIt && takesFirstReply(step)) found.push(step.id);
      if (hasControl(step, "branch"))
        found.push(...blocksOf(step).flatMap((inner) => answersIn(inner, setsIt ? undefined : returned)));
      returned = undefined;
    }
  }
  return found.toReversed();
}

function variableIn(value: Expression): Variable | undefined {
  const inner = unwrapped(value);
  return inner.kind === "read" ? inner.variable : undefined;
}

function takesFirstReply({ output, ensures, retry, target }: ModelStep): boolean {
  return !output && !retry && ensures.length === 0 && !target?.computedName;
}
