import type { Named } from "../../1-parse/source.js";
import type { Agent, EnsembleAgent, Exit, Fallback, KbAgent, Response } from "../../3-ir/chatbot/index.js";
import { array, atom, object, options, string, type Code, type Property } from "../typescript/code.js";
import type { ChatbotFile } from "./file.js";
import { emitScript } from "./script.js";
import { emitText } from "./values.js";

const TOPICS = 12;

export function emitAgent(file: ChatbotFile, agent: Agent): Code {
  const description = agent.description ?? (agent.kind === "kb" ? topicsOf(agent) : undefined);
  return object([
    ["kind", string(agent.kind)],
    ["name", string(agent.name)],
    ["description", optional(description, string)],
    ["args", namesOf(agent.args)],
    ["fallback", optional(agent.fallback, emitFallback)],
    ["exit", optional(agent.exit, emitExit)],
    ...ownProperties(file, agent),
  ]);
}

function ownProperties(file: ChatbotFile, agent: Agent): Property[] {
  const opening = (): Code | undefined =>
    "steps" in agent && agent.steps.length > 0 ? emitScript(file, agent) : undefined;
  switch (agent.kind) {
    case "flow":
      return [["script", emitScript(file, agent)]];
    case "llm":
      return [
        ["prompt", emitText(agent.prompt)],
        ["uses", namesOf(agent.uses)],
        ["script", opening()],
      ];
    case "kb":
      return [];
    case "external":
      return [["function", string(agent.function.name)]];
    case "ensemble":
      return [
        ["members", namesOf(agent.members) ?? array([])],
        ["strategy", optional(agent.strategy, string)],
        ["aliases", bindingsOf(agent, true)],
        ["defaults", bindingsOf(agent, false)],
        [
          "guardrails",
          options([
            ["before", namesOf(agent.guardrails.before)],
            ["after", namesOf(agent.guardrails.after)],
          ]),
        ],
        ["script", opening()],
      ];
  }
}

function bindingsOf({ name, members }: EnsembleAgent, isAlias: boolean): Code | undefined {
  return options(
    members.flatMap((member) =>
      member.bindings
        .filter((binding) => binding.isAlias === isAlias)
        .map(({ arg, source }): Property => [`${member.name}.${arg.name}`, string(`${name}.${source.name}`)]),
    ),
  );
}

/** An ensemble has to know something of a KB to choose it. */
function topicsOf({ faq, sources }: KbAgent): string {
  const topics = [...sources.map(({ location }) => location), ...faq.map(({ question }) => question)];
  return `Answers general questions from documents and FAQs, such as: ${topics.slice(0, TOPICS).join("; ")}`;
}

function emitFallback({ response, limit, farewell }: Fallback): Code {
  return object([
    ["response", emitResponse(response)],
    ["limit", optional(limit, number)],
    ["farewell", optional(farewell, emitResponse)],
  ]);
}

function emitExit({ when, whenDone, reminders, closeAfter, farewell, onlyWhenIdle }: Exit): Code {
  const timed = reminders
    .toSorted((one, other) => one.after - other.after)
    .map(({ after, response }) =>
      object([
        ["after", number(after)],
        ["response", emitResponse(response)],
      ]),
    );
  return object([
    ["when", optional(when, string)],
    ["whenDone", optional(whenDone, emitResponse)],
    ["reminders", timed.length > 0 ? array(timed) : undefined],
    ["closeAfter", optional(closeAfter, number)],
    ["farewell", optional(farewell, emitResponse)],
    ["onlyWhenIdle", onlyWhenIdle ? atom("true") : undefined],
  ]);
}

function emitResponse(response: Response): Code {
  if (response.kind === "agent") return object([["agent", string(response.name)]]);
  return object([
    [
      response.kind,
      response.kind === "say" ? emitText(response.text, "text") : emitText(response.instruction),
    ],
  ]);
}

function namesOf(named: readonly Named[]): Code | undefined {
  return named.length > 0 ? array(named.map(({ name }) => string(name))) : undefined;
}

function number(value: number): Code {
  return atom(String(value));
}

export function optional<T>(value: T | undefined, emit: (value: T) => Code): Code | undefined {
  return value === undefined ? undefined : emit(value);
}
