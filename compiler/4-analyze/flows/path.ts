/** A flow's path in the author's terms. */

import type { Named, Span } from "../../1-parse/source.js";
import type { Step } from "../../3-ir/step.js";
import { isWritten, savedBy } from "../../3-ir/walk.js";
import type { Label } from "../../diagnostics/diagnostic.js";
import type { Cell, CellTerm } from "./cells.js";
import type { ProgramEquations } from "./equations.js";
import type { Link } from "./labels.js";
import { describeSource } from "./report.js";
import type { UnguardedFlow } from "./solve.js";

/** The tool with the place where the step names it, or else with the step's keyword. */
export function namedAt<Tool extends Named>(step: Step | undefined, tool: Tool): Tool {
  if (step?.kind !== "model") return tool;
  return { ...tool, span: step.tools?.find(({ name }) => name === tool.name)?.span ?? step.span };
}

export function describePath({ flow, step, call, path }: UnguardedFlow): Label[] {
  const tool = namedAt(step, call.tool);
  const { term } = path.at(-1) ?? {};
  const read = term?.kind === "cell" ? term.read : undefined;
  const isChosen = step.kind === "model" && term?.kind === "cell" && term.cell.kind === "context";
  const name = `\`${tool.name}\``;
  const end =
    flow === "acts"
      ? { span: tool.span, message: isChosen ? `the model can call ${name}` : `the module calls ${name}` }
      : {
          span: read?.span ?? tool.span,
          message: isChosen ? `the model chooses where ${name} sends` : `it decides where ${name} sends`,
        };
  return [...path.flatMap(describeLink), end];
}

/** Where the private data comes from, why each guard does not count, and why a tool of the program's own is a sink. */
export function describeRest(
  { tools }: ProgramEquations,
  { flow, call, dataPath = [], guardPaths }: UnguardedFlow,
): Label[] {
  const { span, why } = tools.get(call.tool.name)?.reasons[flow] ?? {};
  const sink = span ? [{ span, message: `\`${call.tool.name}\` ${flow}: ${why}` }] : [];
  const sources = dataPath.flatMap(sourceOf);
  const guards = guardPaths.flatMap((path) => {
    const source = path[0]?.term;
    const read = path.flatMap(({ term }) => (term.kind === "cell" && term.read) || []).at(-1);
    if (!read || !source || source.kind === "cell") return [];
    return { span: read.span, message: `this guards nothing, since it can come from \`${source.name}\`` };
  });
  return [...sources, ...guards, ...sink];
}

function sourceOf({ term, step }: Link): Label[] {
  return term.kind === "cell" ? [] : [describeSource(namedAt(step, term))];
}

function describeLink(link: Link): Label[] {
  const { term, cell, step, isPassed } = link;
  const source = sourceOf(link);
  if (!cell || !step) return source;
  const from = term.kind === "cell" ? term : undefined;
  const span = from?.read?.span ?? step.span;
  const message = isPassed ? whenPassed(cell) : whenWritten(cell, step, from);
  return message
    ? [...source, { span: isPassed ? span : (whereSaved(cell, step) ?? span), message }]
    : source;
}

function whenPassed({ kind, name }: Cell): string | undefined {
  if (kind === "chooser") return "it decides whether the module is called";
  return kind === "variable" ? `it is passed to the module as \`${name}\`` : undefined;
}

function whenWritten(cell: Cell, step: Step, from: CellTerm | undefined): string | undefined {
  switch (cell.kind) {
    case "variable":
      if (cell.variable?.role === "conversation")
        return step.isImplicit ? undefined : "it stays in the conversation";
      if (cell.variable?.role === "prompt") return "it is part of the system prompt";
      if (!isWritten(step) || (cell.variable?.role === "builtin" && cell.name !== "prev_output"))
        return undefined;
      return `${step.kind === "model" ? "the reply" : "it"} is saved in \`${cell.name}\``;
    case "context":
      return from && whenRead(from.cell, step);
    case "outputs":
      if (step.kind === "yield") return "the loop collects it";
      return step.previous && "it is part of the block's output";
    case "error":
      return "a failure here can quote it";
    case "result":
      return step.isImplicit ? undefined : "the module returns it";
    case "returned":
      return from?.cell.kind === "result" ? "it comes back from the module" : undefined;
    case "file":
      return `it ${step.kind === "model" ? "can be" : "is"} written to ${placeOf(cell)}`;
    case "items":
    case "chooser":
    case "rule":
      return undefined;
  }
}

function whenRead(cell: Cell, step: Step): string | undefined {
  if (step.kind === "tool") {
    const name = `\`${step.tool.name}\``;
    return cell.kind === "file" ? `${name} reads ${placeOf(cell)}` : `it is given to ${name}`;
  }
  if (cell.kind === "file") return `the model can read ${placeOf(cell)}`;
  if (cell.variable?.role === "conversation") return "the model reads the conversation";
  return cell.variable?.role === "prompt" ? "the model reads the system prompt" : "the model reads it";
}

function whereSaved({ variable }: Cell, step: Step): Span | undefined {
  const target = savedBy(step);
  return variable && target?.variables.includes(variable) ? target.span : undefined;
}

function placeOf({ name }: Cell): string {
  return name === "" ? "the workspace" : `\`${name}\``;
}
