import { describe, type Value } from "../../../../runtime/core/index.js";
import { REQUEST_LIMITS } from "../../../../runtime/model/models.js";
import type { Named } from "../../../1-parse/source.js";
import type { Agent, Chatbot, ChatFunction, ExternalAgent, Step } from "../../../3-ir/chatbot/index.js";
import { hasArg } from "../../../3-ir/chatbot/references.js";
import { guardrailsOf, stepsOf } from "../../../3-ir/chatbot/walk.js";
import { constantOf } from "../../../3-ir/constant.js";
import { typeOfTool } from "../../../3-ir/schema-type.js";
import { mayFit, showType, typeOfDefault, type FieldType } from "../../../3-ir/types.js";
import { nearest, quoteAll, suggest } from "../../../diagnostics/suggest.js";
import { reportOverridden } from "../../checks/rules.js";
import type { Subject } from "./subject.js";

type Call = Step & { kind: "call" };

const EXTERNAL_AGENT_PARAMETERS = ["message", "history", "conversation"];

/** Checks each call's arguments against its callee's parameters. */
export function checkCalls(subject: Subject): void {
  const { chatbot, report } = subject;
  if (chatbot.handOver?.function) checkEndsInTurn(subject, chatbot.handOver.function);
  for (const agent of subject.agents) {
    for (const step of stepsOf(agent)) if (step.kind === "call") checkCall(subject, step);
    if (agent.kind === "external") checkExternal(subject, agent);
    for (const called of callsWithinTurn(chatbot, agent)) checkEndsInTurn(subject, called);
    for (const { name, span } of agent.kind === "llm" ? agent.uses : []) {
      if (!REQUEST_LIMITS.toolName.test(chatbot.functions.get(name)?.spec.name ?? "x"))
        report(
          "provider-limit",
          span,
          "A model can call only a function whose name is 1 to 64 ASCII letters, digits, `_` and `-`.",
        );
    }
  }
}

/** The functions that an agent calls at a place from which it could not go on later. */
function callsWithinTurn({ agents }: Chatbot, agent: Agent): readonly Named[] {
  if (agent.kind === "external") return [agent.function];
  const isGuardrail = [...agents.values()].flatMap(guardrailsOf).some(({ name }) => name === agent.name);
  const steps = agent.kind === "flow" && !isGuardrail ? [] : stepsOf(agent);
  return [
    ...(agent.kind === "llm" ? agent.uses : []),
    ...steps.flatMap((step) => (step.kind === "call" && step.target.kind === "function" ? step.target : [])),
  ];
}

function checkEndsInTurn({ chatbot, report }: Subject, { name, span }: Named): void {
  const called = chatbot.functions.get(name);
  if (called?.kind === "workflow" && called.longWait)
    report(
      "workflow-waits",
      span,
      `\`${name}\` may wait for longer than a turn, so it cannot be called here.`,
      {
        related: [{ span: called.longWait, message: "it waits here" }],
        help: "Call it from a step of a flow agent that is no guardrail. That flow goes on when the result comes.",
      },
    );
}

function checkCall({ chatbot, withErrors, report }: Subject, { target, args }: Call): void {
  const reportUnknown = ({ name, span }: Named, noun: string, known: readonly string[]): void =>
    report("argument-unknown", span, `\`${target.name}\` has no ${noun} \`${name}\`.`, suggest(name, known));
  const [agent, called] = [chatbot.agents.get(target.name), chatbot.functions.get(target.name)];
  if (target.kind === "subflow" && args[0]) {
    report("argument-unknown", args[0].span, "A subflow takes no arguments.", {
      help: "It shares the args of its agent, so `set` them before the call.",
    });
  } else if (agent && !(withErrors.has(agent) && agent.args.length === 0)) {
    const known = agent.args.map(({ name }) => name);
    for (const arg of args) if (!hasArg(agent, arg.name)) reportUnknown(arg, "arg", known);
  } else if (target.kind === "function" && called) {
    const { parameters, takesOthers } = typeOfTool(called);
    const free = [...parameters.keys()].filter((name) => !args.some((arg) => arg.name === name));
    const unknown = args.filter(({ name }) => !parameters.has(name) && !takesOthers);
    for (const arg of unknown) reportUnknown(arg, "parameter", free);
    const bound = chatbot.rules.flatMap((rule) =>
      rule.kind === "bind" && rule.tool.name === called.spec.name ? rule.argument : [],
    );
    for (const arg of args) {
      const binding = bound.find(({ name }) => name === arg.name);
      if (binding) reportOverridden(arg, binding, report);
    }
    const missing = free.filter(
      (name) =>
        !bound.some((each) => each.name === name) &&
        !parameters.get(name)?.isOptional &&
        !unknown.some((arg) => nearest(arg.name, free) === name),
    );
    // One wrong name beside one missing name is one mistake, however different they are.
    if (missing.length > 0 && !(missing.length === 1 && unknown.length === 1))
      report(
        "argument-missing",
        target.span,
        `This call leaves out ${quoteAll(missing)}, which \`${target.name}\` needs.`,
      );
    for (const { name, source } of args) {
      const wanted = parameters.get(name);
      const value = constantOf(source);
      if (wanted && value !== undefined && !accepts(called, wanted, value)) {
        const message = `\`${name}\` must be ${showType(wanted.type)}, but this is ${describe(value)}.`;
        report("type-mismatch", source.span, message);
      }
    }
  }
}

/** Python does not enforce annotations. Elsewhere, text may stand for a number or a list. */
function accepts({ kind }: ChatFunction, { type }: FieldType, value: Value): boolean {
  if (kind === "python" || value === null) return true;
  return type.kind === "enum" && typeof value === "string"
    ? type.values.includes(value)
    : mayFit(typeOfDefault(value), type);
}

function checkExternal({ chatbot, withErrors, report }: Subject, agent: ExternalAgent): void {
  const called = chatbot.functions.get(agent.function.name);
  if (!called || withErrors.has(agent)) return;
  const given = [...EXTERNAL_AGENT_PARAMETERS, ...agent.args.map(({ name }) => name)];
  const missing = [...typeOfTool(called).parameters].filter(
    ([name, { isOptional }]) => !isOptional && !given.includes(name),
  );
  if (missing.length === 0) return;
  const names = quoteAll(missing.map(([name]) => name));
  report(
    "argument-missing",
    agent.function.span,
    `Nothing gives ${names}, which \`${agent.function.name}\` needs.`,
    {
      help: `It is given those that it declares of ${quoteAll(EXTERNAL_AGENT_PARAMETERS)} and the agent's args.`,
    },
  );
}
