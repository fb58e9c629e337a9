import { childrenOf, partsOf, type Variable } from "../../3-ir/expression.js";
import { isVerbatim } from "../../3-ir/origins.js";
import type { CallStep } from "../../3-ir/step.js";
import { ANY, listOf, typeAtPath, withOrigin, type Type } from "../../3-ir/types.js";
import { modulesOf, operandsOf, stepsIn } from "../../3-ir/walk.js";
import type { Parameter, Program, Workflow } from "../../3-ir/workflow.js";
import { Analysis } from "../../4-analyze/index.js";
import type { PendingJoins } from "./joined.js";

/** The module, lowered for callers that give its parameters these types. */
type VariantOf = (module: Workflow, texts: ReadonlyMap<string, Type>) => Workflow;

/** Points each call that passes a declared string to an untyped parameter at a variant of the module, in which it stays text. */
export function withPassedText(program: Program, joins: PendingJoins, variantOf: VariantOf): Program {
  // A join that turns out to be text may be passed to a module, and each new variant has joins of its own.
  joins.resolve(program);
  const calls = program.workflows.flatMap(({ body }) => stepsIn(body)).filter((step) => step.kind === "call");
  const analysis = calls.length > 0 ? new Analysis(program) : undefined;
  const changes = calls.flatMap((call) =>
    [...call.modules].flatMap(([path, module]) => {
      const texts = analysis && textsPassed(call, module, analysis);
      const variant = texts?.size ? variantOf(module, texts) : module;
      return variant === module ? [] : [{ call, path, variant }];
    }),
  );
  if (changes.length === 0) return program;
  // A submodule that no step enables is still part of the program.
  const called = reachedFrom([program.entry]);
  const roots = [program.entry, ...program.workflows.filter((each) => !called.has(each))];
  for (const { call, path, variant } of changes) call.modules.set(path, variant);
  // A variant may pass the text on, or return it.
  return withPassedText({ ...program, workflows: [...reachedFrom(roots)] }, joins, variantOf);
}

function textsPassed(call: CallStep, module: Workflow, analysis: Analysis): Map<string, Type> {
  const isOpen = ({ type, variable }: Parameter): boolean =>
    isUntyped(type) && !isOnlyInPrompts(variable, module);
  const texts = new Map<string, Type>();
  for (const { variable, type: own } of module.parameters.filter(isOpen)) {
    const given = call.arguments.find(({ name }) => name === variable.name)?.value;
    const type = given
      ? analysis.pathTyping.of(given)
      : (typeAtPath(call.spread && analysis.pathTyping.of(call.spread), [variable.name]) ?? ANY);
    if (own.kind === "any" && isVerbatim(type)) texts.set(variable.name, withOrigin(ANY, type.origin));
    if (type.kind === "list" && isVerbatim(type.item))
      texts.set(variable.name, listOf(withOrigin(ANY, type.item.origin)));
  }
  return texts;
}

function isUntyped(type: Type): boolean {
  return type.kind === "list" ? isUntyped(type.item) : type.kind === "any" && !type.origin;
}

/** Such a parameter means the same whatever its origin, so the module needs no variant. */
function isOnlyInPrompts(variable: Variable, { body }: Workflow): boolean {
  return stepsIn(body).every((step) => {
    const prompt = step.kind === "model" ? step.instruction : undefined;
    const printed = prompt?.kind === "text" ? childrenOf(prompt) : [];
    return partsOf(operandsOf(step)).every(
      (part) => part.kind !== "read" || part.variable !== variable || printed.includes(part),
    );
  });
}

function reachedFrom(workflows: readonly Workflow[], found: Set<Workflow> = new Set()): Set<Workflow> {
  for (const workflow of workflows) {
    if (found.has(workflow)) continue;
    const called = stepsIn(workflow.body)
      .flatMap(modulesOf)
      .map(({ module }) => module);
    reachedFrom(called, found.add(workflow));
  }
  return found;
}
