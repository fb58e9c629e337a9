import { FAILURE_REPORTS, lookUp } from "../../runtime/core/index.js";
import { childrenOf, partsOf, unwrapped, type Expression } from "../ir/expression.js";
import { originsAt } from "../ir/reaching.js";
import type { Step, ToolStep } from "../ir/step.js";
import { operandsOf, stepsIn, writtenBy } from "../ir/walk.js";
import type { Program, Workflow } from "../ir/workflow.js";

/**
 * Whether the program reads the field in which this step's tool reports a failure, such as an exit code. A result that
 * is collected, returned or passed on is not followed: a read of that field from any such value counts.
 */
export function readsFailureOf(program: Program, workflow: Workflow, step: ToolStep): boolean {
  const report = lookUp(FAILURE_REPORTS, step.tool.name);
  if (!report) return false;
  const saved = [...writtenBy(step), step.previous];
  const isResult = (value: Expression, reader: Step): boolean =>
    value.kind === "read" &&
    saved.includes(value.variable) &&
    originsAt(workflow, value.variable.name, reader).has(step);

  let isPassedOn = false;
  for (const reader of stepsIn(workflow.body)) {
    const operands = operandsOf(reader);
    const parts = partsOf(operands);
    const lookUps = parts.flatMap(lookUpIn);
    if (lookUps.some(({ of, field }) => report.fields.includes(field) && isResult(of, reader))) return true;
    // A list's items are always read through other values.
    const usedUp = report.lists
      ? []
      : [...lookUps.map(({ of }) => of), ...parts.filter(({ kind }) => kind === "text").flatMap(childrenOf)];
    isPassedOn ||= parts.some((part) => !usedUp.includes(part) && isResult(part, reader));
  }
  return isPassedOn && program.workflows.some((each) => readsIndirectly(each, report.fields));
}

/** Whether a file reads one of the fields from a value that no `tool` step has just saved. */
function readsIndirectly(workflow: Workflow, fields: readonly string[]): boolean {
  const isSavedByTool = (value: Expression, reader: Step): boolean =>
    value.kind === "read" &&
    value.variable.role !== "bound" &&
    [...originsAt(workflow, value.variable.name, reader)].every(
      (origin) => origin !== "start" && origin.kind === "tool",
    );
  return stepsIn(workflow.body).some((reader) =>
    partsOf(operandsOf(reader))
      .flatMap(lookUpIn)
      .some(({ of, field }) => fields.includes(field) && !isSavedByTool(of, reader)),
  );
}

/** `a.b`, `a['b']`, `a.get('b')` or `'b' in a`. */
function lookUpIn(expression: Expression): { of: Expression; field: string }[] {
  if (expression.kind === "field") return [{ of: unwrapped(expression.of), field: expression.name }];
  if (expression.kind !== "apply" || !["item", "itemOr", "isIn"].includes(expression.operation)) return [];
  const [of, key] = expression.operation === "isIn" ? expression.operands.toReversed() : expression.operands;
  return of && key?.kind === "literal" ? [{ of: unwrapped(of), field: String(key.value) }] : [];
}
