import type { Named } from "../../1-parse/source.js";
import type { Agent, EnsembleAgent, Exit, Fallback, KbAgent, Response } from "../../3-ir/chatbot/index.js";
import { nonEmpty, object, options, type Code, type Operand, type Property } from "../typescript/code.js";
import { schemaOf } from "../typescript/types.js";
import { emitAgentPrompt, emitText } from "./expressions.js";
import type { ChatbotFile } from "./file.js";
import { emitScript } from "./script.js";

const TOPICS = 12;

export function emitAgent(file: ChatbotFile, agent: Agent): Code {
  const description = agent.description ?? (agent.kind === "kb" ? topicsOf(agent) : undefined);
  return object({
    kind: agent.kind,
    name: agent.name,
    description,
    args: namesOf(agent.args.filter(({ name, type }) => !(type && name.startsWith("_")))),
    types: options(
      agent.args.map(({ name, type }) => [name, type && file.helper("argType", schemaOf(file, type))]),
    ),
    remembers: namesOf(agent.remembered),
    fallback: agent.fallback && emitFallback(file, agent.fallback),
    exit: agent.exit && emitExit(file, agent.exit),
    ...ownProperties(file, agent),
  });
}

function ownProperties(file: ChatbotFile, agent: Agent): Record<string, Operand | undefined> {
  const opening = (): Code | undefined =>
    "steps" in agent && agent.steps.length > 0 ? emitScript(file, agent) : undefined;
  switch (agent.kind) {
    case "flow":
      return { script: emitScript(file, agent) };
    case "llm":
      return { prompt: emitAgentPrompt(file, agent.prompt), uses: namesOf(agent.uses), script: opening() };
    case "kb":
      return {};
    case "external":
      return { function: agent.function.name };
    case "ensemble":
      return {
        members: agent.members.map(({ name }) => name),
        strategy: agent.strategy,
        aliases: bindingsOf(agent, true),
        defaults: bindingsOf(agent, false),
        guardrails: options({
          before: namesOf(agent.guardrails.before),
          after: namesOf(agent.guardrails.after),
        }),
        script: opening(),
      };
  }
}

function bindingsOf({ name, members }: EnsembleAgent, isAlias: boolean): Code | undefined {
  return options(
    members.flatMap((member) =>
      member.bindings
        .filter((binding) => binding.isAlias === isAlias)
        .map(({ arg, source }): Property => [`${member.name}.${arg.name}`, `${name}.${source.name}`]),
    ),
  );
}

/** An ensemble has to know something of a KB to choose it. */
function topicsOf({ faq, sources }: KbAgent): string {
  const topics = [...sources.map(({ location }) => location), ...faq.map(({ question }) => question)];
  return `Answers general questions from documents and FAQs, such as: ${topics.slice(0, TOPICS).join("; ")}`;
}

function emitFallback(file: ChatbotFile, { response, limit, farewell }: Fallback): Code {
  return object({ response: emitResponse(file, response), limit, farewell: emitResponse(file, farewell) });
}

function emitExit(
  file: ChatbotFile,
  { when, whenDone, reminders, closeAfter, farewell, onlyWhenIdle }: Exit,
): Code {
  const timed = reminders
    .toSorted((one, other) => one.after - other.after)
    .map(({ after, response }) => object({ after, response: emitResponse(file, response) }));
  return object({
    when,
    whenDone: emitResponse(file, whenDone),
    reminders: nonEmpty(timed),
    closeAfter,
    farewell: emitResponse(file, farewell),
    onlyWhenIdle: onlyWhenIdle || undefined,
  });
}

function emitResponse(file: ChatbotFile, response: Response | undefined): Code | undefined {
  if (!response) return undefined;
  switch (response.kind) {
    case "agent":
      return object({ agent: response.name });
    case "say":
      return object({ say: emitText(file, response.text, "user") });
    case "write":
      return object({ write: emitText(file, response.instruction, "model") });
  }
}

function namesOf(named: readonly Named[]): Code | undefined {
  return nonEmpty(named.map(({ name }) => name));
}
