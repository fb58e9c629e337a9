import { numberIn } from "../../../../runtime/core/index.js";
import { secondsIn } from "../../../1-parse/durations.js";
import type { Span } from "../../../1-parse/source.js";
import { entriesIn, type YamlNode, type YamlScalar } from "../../../1-parse/yaml.js";
import { apply, literal, read, type Expression } from "../../../3-ir/expression.js";
import {
  implicitAssign,
  type Argument,
  type EffectStep,
  type Step,
  type StepBase,
} from "../../../3-ir/step.js";
import { lowerContracts, lowerReference } from "../condition.js";
import type { Context } from "../context.js";
import { lowerArgument, template } from "../text.js";

export type Place = Pick<StepBase, "id" | "span">;

export function contractSteps(
  context: Context,
  role: "requires" | "ensures",
  node: YamlNode | undefined,
  id: string,
): Step[] {
  const contracts = lowerContracts(context, node);
  return contracts.map((each) => ({ kind: "contract", id, span: each.condition.span, role, ...each }));
}

/** A number, or an expression that has one at run time. */
export function lowerCount(context: Context, node: YamlScalar | undefined): Expression | undefined {
  const written = node && numberIn(node.value);
  return node && (written === undefined ? lowerReference(context, node) : literal(written, node.span));
}

export function effectFields(
  context: Context,
  { name, retry, timeout }: { name?: YamlScalar; retry?: YamlScalar; timeout?: YamlScalar },
): Pick<EffectStep, "name" | "retry" | "timeout" | "previous"> {
  const seconds = timeout && secondsIn(timeout);
  return {
    name: template(context, name),
    retry: lowerCount(context, retry),
    timeout: timeout && seconds !== undefined ? literal(seconds, timeout.span) : lowerCount(context, timeout),
    previous: context.previous,
  };
}

export function lowerArguments(context: Context, node: YamlNode | undefined): Argument[] {
  return entriesIn(node).map((entry) => ({
    name: entry.key.text,
    span: entry.key.span,
    value: lowerArgument(context, entry.node, entry.key.text),
  }));
}

/** Those of the named variables that the file has, for the runtime to read. */
export function ambientReads(context: Context, names: readonly string[], span: Span): Argument[] {
  return names.flatMap((name): Argument | [] => {
    const variable = context.names.findRare(name);
    return variable ? { name, span, value: { kind: "read", variable, span, isOptional: true } } : [];
  });
}

/** The context of a concurrent branch, and the steps that give it its own `prev_output` and conversation. */
export function branchOff(
  outer: Context,
  span: Span,
  jumps: Context["jumps"] = new Set(),
): { context: Context; prologue: Step[] } {
  const previous = outer.names.fresh("prev_output", "builtin");
  const conversation = outer.names.fresh("conversation", "conversation");
  return {
    context: { ...outer, previous, conversation, jumps },
    prologue: [
      implicitAssign(previous, read(outer.previous, span)),
      implicitAssign(conversation, apply("fork", [read(outer.conversation, span)], span)),
    ],
  };
}
