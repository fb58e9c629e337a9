import type { Named } from "../../1-parse/source.js";
import type {
  Agent,
  Condition,
  Operand,
  Reference,
  Response,
  Step,
  Steps,
  Subflow,
  Template,
} from "./index.js";

export function subflowsOf(agent: Agent): readonly Subflow[] {
  return agent.kind === "flow" ? agent.subflows : [];
}

/** An agent's own steps, and then those of each subflow. */
function bodiesOf(agent: Agent): Steps[] {
  return "steps" in agent ? [agent, ...subflowsOf(agent)].map(({ steps }) => steps) : [];
}

/** The steps at any depth, in the order of the source. */
export function stepsIn(steps: Steps): Step[] {
  return steps.flatMap((step) => [step, ...branchesOf(step).flatMap(stepsIn)]);
}

export function stepsOf(agent: Agent): Step[] {
  return bodiesOf(agent).flatMap(stepsIn);
}

/** The tests that `and`, `or` and `not` combine. */
function atomsIn(condition: Condition): Condition[] {
  if (condition.kind === "not") return atomsIn(condition.operand);
  if (condition.kind !== "and" && condition.kind !== "or") return [condition];
  return [...atomsIn(condition.left), ...atomsIn(condition.right)];
}

export function testsIn(step: Step | undefined): Condition[] {
  return step?.kind === "if" ? step.branches.flatMap(({ condition }) => atomsIn(condition)) : [];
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

/** Every reference whose value an agent reads. */
export function readsOf(agent: Agent): Reference[] {
  const parts = [
    ...stepsOf(agent).flatMap(partsOfStep),
    ...(agent.kind === "llm" ? agent.prompt : []),
    ...responsesOf(agent).flatMap((each) =>
      each.kind === "say" ? each.text : each.kind === "write" ? each.instruction : [],
    ),
  ];
  return parts.filter((part) => typeof part !== "string").filter((part) => part.kind !== "literal");
}

function partsOfStep(step: Step): readonly (Operand | Template[number])[] {
  switch (step.kind) {
    case "bot":
      return step.text;
    case "return":
      return step.message ?? [];
    case "set":
      return step.assignments.map(({ source }) => source);
    case "call":
      return step.args.map(({ source }) => source);
    default:
      return testsIn(step).flatMap((test): readonly (Operand | string)[] => {
        if (test.kind === "compare") return [test.left, test.right];
        return test.kind === "match" ? [test.operand] : test.kind === "prose" ? test.text : [];
      });
  }
}

/** The bodies of a chain's branches, and its `else` last. */
export function branchesOf(step: Step): Steps[] {
  return step.kind === "if" ? [...step.branches.map(({ steps }) => steps), step.otherwise] : [];
}
