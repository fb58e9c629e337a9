import type { Named } from "../../1-parse/source.js";
import { expressionOf } from "../rules.js";
import type { Agent, Chatbot, Response, Step, Steps, Subflow, Template } from "./index.js";
import { referencesIn, type Reference } from "./references.js";

export function agentsNamed({ agents }: Chatbot, names: readonly Pick<Named, "name">[]): Agent[] {
  return names.flatMap(({ name }) => agents.get(name) ?? []);
}

export function subflowsOf(agent: Agent): readonly Subflow[] {
  return agent.kind === "flow" ? agent.subflows : [];
}

/** The steps at any depth, in the order of the source. */
export function stepsIn(steps: Steps): Step[] {
  return steps.flatMap((step) => [step, ...branchesOf(step).flatMap(stepsIn)]);
}

/** An agent's own steps, and then those of each subflow. */
export function stepsOf(agent: Agent): Step[] {
  return "steps" in agent ? [agent, ...subflowsOf(agent)].flatMap(({ steps }) => stepsIn(steps)) : [];
}

/** What a step's conditions read. */
export function testsIn(step: Step | undefined): Reference[] {
  return step?.kind === "if" ? referencesIn(operandsOf(step)) : [];
}

export function responsesOf({ fallback, exit }: Agent): Response[] {
  const reminders = exit?.reminders.map(({ response }) => response) ?? [];
  return [fallback?.response, fallback?.farewell, exit?.whenDone, ...reminders, exit?.farewell].filter(
    (response) => response !== undefined,
  );
}

export function policyAgentsOf(agent: Agent): Named[] {
  return responsesOf(agent).filter((response) => response.kind === "agent");
}

export function guardrailsOf(agent: Agent): Named[] {
  return agent.kind === "ensemble" ? [...agent.guardrails.before, ...agent.guardrails.after] : [];
}

/** The agents that one waits for: those that it calls, contains or is guarded by. */
export function calleesOf(agent: Agent): Named[] {
  return [
    ...stepsOf(agent).flatMap((step) =>
      step.kind === "call" && step.target.kind === "agent" ? [step.target] : [],
    ),
    ...(agent.kind === "ensemble" ? agent.members : []),
    ...guardrailsOf(agent),
  ];
}

/** Every reference that an agent reads. */
export function readsOf(agent: Agent): Reference[] {
  const references = referencesIn([
    ...stepsOf(agent).flatMap(operandsOf),
    ...(agent.kind === "llm" ? agent.prompt : []),
    ...responsesOf(agent).flatMap((each) =>
      each.kind === "say" ? each.text : each.kind === "write" ? each.instruction : [],
    ),
  ]);
  return references.flatMap((each) => (each.kind === "prose" ? referencesIn(each.text) : each));
}

export function readsOfRules({ rules }: Chatbot): Reference[] {
  return referencesIn(rules.flatMap((rule) => expressionOf(rule) ?? []));
}

export function operandsOf(step: Step): Template {
  switch (step.kind) {
    case "bot":
      return step.text;
    case "return":
      return step.message ?? [];
    case "set":
      return step.assignments.map(({ source }) => source);
    case "call":
      return step.args.map(({ source }) => source);
    case "if":
      return step.branches.map(({ condition }) => condition);
    case "user":
    case "label":
    case "next":
      return [];
  }
}

/** The bodies of a chain's branches, and its `else` last. */
export function branchesOf(step: Step): Steps[] {
  return step.kind === "if" ? [...step.branches.map(({ steps }) => steps), step.otherwise] : [];
}

/** Its callees, and the agents that its policies name. */
export function agentsRunBy(agent: Agent): Named[] {
  return [...calleesOf(agent), ...policyAgentsOf(agent)];
}

/** The `${references}` in its Python. A function may be defined, or have its replies written, in a file that its own imports. */
export function placeholdersIn({ pythonFiles }: Chatbot): string[] {
  const source = pythonFiles.map(({ text }) => text).join("\n");
  // An f-string doubles its braces.
  return [...new Set(Array.from(source.matchAll(/\$\{\{?([^{}\n]+)\}/g), ([, reference = ""]) => reference))];
}
