import {
  childrenOf,
  partsOf,
  read,
  readsIn,
  withChildren,
  type Expression,
  type Variable,
} from "../3-ir/expression.js";
import { mapBindings } from "../3-ir/rules.js";
import { implicitAssign, type AssignStep, type Block, type Step } from "../3-ir/step.js";
import { describe } from "../3-ir/steps/index.js";
import { isNumeric, itemType, mayBeCollection } from "../3-ir/types.js";
import { operandsOf, stepsIn, withBlocks, writersByVariable } from "../3-ir/walk.js";
import type { Workflow } from "../3-ir/workflow.js";
import { Analysis } from "../4-analyze/index.js";
import { reached } from "../support/graphs.js";
import { freshIn, withBodies } from "./rewriter.js";

/**
 * Text that is built from a list or a map may be read both by a prompt and as data. Its variable then gets a copy,
 * which the data reads. The copy reaches no prompt, and so is written with JSON.
 */
export function withJsonCopies(analysis: Analysis): Analysis {
  const { program } = analysis;
  const bodies = program.workflows.map((workflow) => bodyWithCopies(workflow, analysis));
  const isSame = program.workflows.every(({ body }, index) => body === bodies[index]);
  return isSame ? analysis : new Analysis(withBodies(program, bodies), analysis.start);
}

function bodyWithCopies(workflow: Workflow, analysis: Analysis): Block {
  const variables = readBothWays(workflow, analysis);
  if (variables.size === 0) return workflow.body;
  const fresh = freshIn(workflow);
  const copies = new Map([...variables].map((variable) => [variable, fresh(variable.name, "copy")]));
  const reading = (value: Expression, wantsCopy: (read: Expression) => boolean): Expression => {
    if (value.kind !== "read") return withChildren(value, (child) => reading(child, wantsCopy));
    return { ...value, variable: (wantsCopy(value) && copies.get(value.variable)) || value.variable };
  };
  const always = (): boolean => true;
  const rewrite = (step: Step): Step[] => {
    const [variable] = step.kind === "assign" ? step.target.variables : [];
    const copy = variable && copies.get(variable);
    if (copy && step.kind === "assign") return [implicitAssign(copy, reading(step.value, always)), step];
    // A number in a failure's message must be the one that the conditions tested.
    const wantsCopy = (part: Expression): boolean =>
      analysis.writesJson(part) && !(step.kind === "fail" && isNumeric(analysis.types.typing.of(part)));
    const asData = (value: Expression): Expression => reading(value, wantsCopy);
    const changed = mapBindings(describe(step).mapData?.(step, asData) ?? step, asData);
    return [withBlocks(changed, (block) => block.flatMap(rewrite))];
  };
  const initial = workflow.parameters.flatMap(({ variable, span }) => {
    const copy = copies.get(variable);
    return copy ? implicitAssign(copy, read(variable, span)) : [];
  });
  return [...initial, ...workflow.body.flatMap(rewrite)];
}

/** The variables that hold a list or a map as a prompt prints it, and that data is made from. */
function readBothWays({ body }: Workflow, analysis: Analysis): Set<Variable> {
  const values = new Map<Variable, Expression[]>();
  for (const [variable, writers] of writersByVariable(body)) {
    const isPlain = (step: Step): step is AssignStep =>
      step.kind === "assign" && !step.target.computedName && step.previous !== variable;
    if (variable.role === "named" && writers.every(isPlain) && !analysis.writesJson(writers[0] ?? variable))
      values.set(variable, partsOf(writers.map(({ value }) => value)));
  }
  const printed = new Set<Variable>();
  const isPrinted = (part: Expression): boolean =>
    part.kind === "read" ? printed.has(part.variable) : printsCollection(part, analysis);
  for (let size = -1; size < printed.size;) {
    size = printed.size;
    for (const [variable, parts] of values)
      if (!printed.has(variable) && parts.some(isPrinted)) printed.add(variable);
  }
  const printedIn = (parts: readonly Expression[]): Variable[] =>
    parts.flatMap((part) => (part.kind === "read" && printed.has(part.variable) ? part.variable : []));
  const asData = readsIn(stepsIn(body).flatMap(operandsOf)).filter((each) => analysis.writesJson(each));
  return reached(printedIn(asData), (variable) => printedIn(values.get(variable) ?? []));
}

function printsCollection(part: Expression, { types: { typing } }: Analysis): boolean {
  const operation = part.kind === "apply" ? part.operation : part.kind;
  if (operation !== "text" && operation !== "show" && operation !== "join") return false;
  const types = childrenOf(part).map((child) => typing.of(child));
  return (operation === "join" ? types.slice(1).map(itemType) : types).some(mayBeCollection);
}
