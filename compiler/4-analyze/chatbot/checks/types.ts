import { describe } from "../../../../runtime/core/index.js";
import { textOf } from "../../../1-parse/source.js";
import type { Agent, EnsembleAgent, Step } from "../../../3-ir/chatbot/index.js";
import { declaredTypeOf, referenceIn } from "../../../3-ir/chatbot/references.js";
import { stepsOf } from "../../../3-ir/chatbot/walk.js";
import { constantOf } from "../../../3-ir/constant.js";
import type { Expression } from "../../../3-ir/expression.js";
import { typeOfTool } from "../../../3-ir/schema-type.js";
import { holds, mayFit, showType, type Type } from "../../../3-ir/types.js";
import type { Subject } from "./subject.js";

/** What steps and bindings give to a typed arg fits it, and a typed arg fits where it is passed. */
export function checkTypes(subject: Subject): void {
  for (const agent of subject.agents) {
    for (const step of stepsOf(agent)) checkStep(subject, step);
    if (agent.kind === "ensemble") checkBindings(subject, agent);
  }
}

function checkStep(subject: Subject, step: Step): void {
  const { agents, functions } = subject.chatbot;
  if (step.kind === "set")
    for (const { target, source } of step.assignments)
      checkFits(subject, target.name, target.declared, source);
  if (step.kind !== "call") return;
  const [agent, called] = [agents.get(step.target.name), functions.get(step.target.name)];
  for (const { name, source } of step.args) {
    const isUntyped = called?.kind === "python" && called.untyped.includes(name);
    const parameter = called && !isUntyped ? typeOfTool(called).parameters.get(name)?.type : undefined;
    if (agent) checkFits(subject, name, typeIn(agent, name), source);
    // Any value can be passed as text.
    else if (parameter && parameter.kind !== "string" && referenceIn(source))
      checkFits(subject, name, parameter, source);
  }
}

function checkFits({ report }: Subject, name: string, wanted: Type | undefined, source: Expression): void {
  if (!wanted) return;
  const [value = null, type] = [constantOf(source), declaredTypeOf(source)];
  const start = `\`${name}\` must be ${showType(wanted)}, but`;
  if (
    value !== null &&
    !holds(wanted, typeof value === "number" && wanted.kind === "string" ? String(value) : value)
  )
    report("type-mismatch", source.span, `${start} this is ${describe(value)}.`);
  else if (type && !mayFit(type, wanted))
    report("type-mismatch", source.span, `${start} \`${textOf(source.span)}\` is ${showType(type)}.`);
}

/** A member may read what others have put in the ensemble's arg, so only that arg's own type can vouch for it. */
function checkBindings({ chatbot, report }: Subject, ensemble: EnsembleAgent): void {
  for (const member of ensemble.members)
    for (const { arg, source } of member.bindings) {
      const [own, shared] = [
        typeIn(chatbot.agents.get(member.name), arg.name),
        typeIn(ensemble, source.name),
      ];
      if (!own || (shared && showType(shared) === showType(own))) continue;
      const message = `\`${member.name}.${arg.name}\` is ${showType(own)}, but \`${source.name}\` ${shared ? `is ${showType(shared)}` : "has no type"}.`;
      report("type-mismatch", source.span, message, { help: "Give both the same type." });
    }
}

function typeIn(agent: Agent | undefined, arg: string): Type | undefined {
  return agent?.args.find(({ name }) => name === arg)?.type;
}
