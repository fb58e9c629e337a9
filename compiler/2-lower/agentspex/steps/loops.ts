import { isList } from "../../../../runtime/core/index.js";
import type { Fields } from "../../../1-parse/fields.js";
import type { Span } from "../../../1-parse/source.js";
import { itemsOf, type YamlNode } from "../../../1-parse/yaml.js";
import { constantOf } from "../../../3-ir/constant.js";
import { apply, invalid, read, type Expression, type Variable } from "../../../3-ir/expression.js";
import { implicitAssign, implicitYield, type Block, type Step } from "../../../3-ir/step.js";
import { stepsIn, writtenBy } from "../../../3-ir/walk.js";
import { lowerCondition, lowerReference } from "../condition.js";
import type { Context } from "../context.js";
import type { STEPS } from "../schema.js";
import { lowerTarget, plainTarget } from "../target.js";
import { lowerArgument } from "../text.js";
import { lowerBlock, resultVariable } from "./block.js";
import { branchOff, lowerCount, type Place } from "./shared.js";

export function lowerWhile(context: Context, fields: Fields<typeof STEPS.while>, place: Place): Step[] {
  return [
    {
      kind: "while",
      ...place,
      previous: context.previous,
      condition: fields.condition ? lowerCondition(context, fields.condition) : invalid(place.span),
      max: lowerCount(context, fields.max_iterations),
      body: lowerBlock(insideLoop(context), itemsOf(fields.steps), ""),
    },
  ];
}

export function lowerForEach(context: Context, fields: Fields<typeof STEPS.for_each>, place: Place): Step[] {
  const { span } = place;
  const items = fields.in ? lowerItems(context, fields.in) : invalid(span);
  const limit = lowerCount(context, fields.limit);
  const source = limit ? apply("limited", [items, limit], items.span) : items;
  const concurrency = lowerCount(context, fields.concurrency);
  const [variable = context.names.fresh("item", "named")] = fields.variable
    ? plainTarget(context, fields.variable).variables
    : [];

  const round = concurrency
    ? branchOff(context, span, new Set(["continue"]))
    : { context: insideLoop(context), prologue: [] };
  const listed = constantOf(source);
  const loopItems = new Map(context.loopItems);
  if (isList(listed)) loopItems.set(variable, listed);
  else loopItems.delete(variable);
  const steps = lowerBlock({ ...round.context, loopItems }, itemsOf(fields.steps), "");

  const { collect } = fields;
  const body = [
    ...round.prologue,
    ...(collect ? collecting(round.context, steps, variable, collect.span) : steps),
  ];
  return [
    {
      kind: "each",
      ...place,
      previous: context.previous,
      variable,
      source,
      concurrency,
      body,
      target: lowerTarget(context, collect),
    },
  ];
}

/** A round's steps, and one that yields its result. */
function collecting(context: Context, steps: Block, item: Variable, span: Span): Block {
  const result = resultVariable(context, steps);
  const last = steps.at(-1);
  const others = last?.kind === "try" ? stepsIn([...steps.slice(0, -1), ...last.handler]) : [];
  const isSetOnFailure =
    result === item || result === context.previous || others.some((step) => writtenBy(step).includes(result));
  if (
    last?.kind !== "try" ||
    isSetOnFailure ||
    /^(break|continue|fail|return)$/.test(last.handler.at(-1)?.kind ?? "")
  )
    return [...steps, implicitYield(read(result, span))];
  // After a failure the variable would still hold an earlier round's result, so the handler's is taken.
  const outcome = context.names.fresh("outcome", "builtin");
  const keeping = (block: Block): Block => [
    ...block,
    implicitAssign(outcome, read(resultVariable(context, block), span)),
  ];
  return [
    ...steps.slice(0, -1),
    { ...last, body: keeping(last.body), handler: keeping(last.handler) },
    implicitYield(read(outcome, span)),
  ];
}

export function lowerItems(context: Context, node: YamlNode): Expression {
  return node.kind === "scalar" ? lowerReference(context, node) : lowerArgument(context, node);
}

function insideLoop(context: Context): Context {
  return { ...context, jumps: new Set([...context.jumps, "break", "continue"] as const) };
}
