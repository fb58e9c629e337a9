import type { Agent, Step, Steps } from "../../../3-ir/chatbot/index.js";
import {
  agentsNamed,
  agentsRunBy,
  branchesOf,
  readsOf,
  stepsIn,
  stepsOf,
  subflowsOf,
  testsIn,
} from "../../../3-ir/chatbot/walk.js";
import type { Details } from "../../../diagnostics/diagnostic.js";
import { reached } from "../../../support/graphs.js";
import { graphOf, type Node } from "../graph.js";
import type { Subject } from "./subject.js";

export function checkReachability(subject: Subject): void {
  const { agents, chatbot } = subject;
  const below = (agent: Agent): Agent[] => agentsNamed(chatbot, agentsRunBy(agent));
  // An ensemble hands back only to another ensemble.
  const nested = reached(agents.filter(({ kind }) => kind === "ensemble").flatMap(below), below);
  const outerEnsembles = new Set(
    agents.filter((agent) => agent.kind === "ensemble" && !nested.has(agent)).map(({ name }) => name),
  );
  for (const agent of agents) checkSteps(subject, agent, subject.hasNoErrors ? outerEnsembles : new Set());
  const main = chatbot.agents.get("main");
  if (main && subject.hasNoErrors) checkAgents(subject, reached([main], below));
}

function checkSteps(
  { withErrors, report }: Subject,
  agent: Agent,
  outerEnsembles: ReadonlySet<string>,
): void {
  const { entry, places } = graphOf(agent);
  const neverReturns = (node: Node): boolean =>
    node.kind === "call" && node.callee.kind === "agent" && outerEnsembles.has(node.callee.name);
  // The jump to a label may be a step that an error hides.
  const roots = withErrors.has(agent) ? [entry, ...places] : [entry];
  const live = new Set(
    [...reached(roots, (node) => (neverReturns(node) ? [] : node.next))].map(({ step }) => step),
  );
  const isLive = (steps: Steps): boolean => stepsIn(steps).some((step) => live.has(step));

  const visit = (steps: Steps): void => {
    for (const [index, step] of steps.entries()) {
      const before = steps[index - 1];
      if (isLive([step])) {
        for (const inner of branchesOf(step)) visit(inner);
      } else if (!before || isLive([before]))
        report("step-unreachable", step.span, "This step can never run.", reasonFor(step, before));
    }
  };
  if ("steps" in agent) visit(agent.steps);
  for (const { name, span, steps } of subflowsOf(agent)) {
    if (isLive(steps) || steps.length === 0) visit(steps);
    else if (
      !stepsOf(agent).some(
        (step) => "target" in step && step.target.name === name && !stepsIn(steps).includes(step),
      )
    ) {
      report("step-unreachable", span, `Nothing jumps to the subflow \`${name}\` or calls it.`, {
        help: "Control never falls from one list of steps into the next. Any key that a flow does not have is a subflow.",
      });
    }
  }
}

function reasonFor(step: Step, before: Step | undefined): Details {
  const because = (message: string, help?: string): Details => ({
    related: before && [{ span: before.span, message }],
    help,
  });
  switch (before?.kind) {
    case "next": {
      const { name } = before.target;
      const testsIt = testsIn(step).some((test) => test.kind === "outcome" && test.callee.name === name);
      return because(
        "this jump never comes back",
        testsIt ? `To come back with an outcome, write \`call: ${name}\`.` : undefined,
      );
    }
    case "return":
      return because("this leaves");
    case "call":
      return because("this ensemble keeps the conversation");
    case "if":
      return because("each of these branches leaves");
    case "bot":
    case "user":
    case "set":
    case "label":
    case undefined:
      return {};
  }
}

/** An agent that never runs may still be there to hold args. */
function checkAgents({ agents, report }: Subject, running: ReadonlySet<Agent>): void {
  const holders = new Set(
    [...running].flatMap(readsOf).flatMap((read) => (read.kind === "arg" ? [read.owner] : [])),
  );
  const idle = agents.filter((agent) => !running.has(agent) && !holders.has(agent.name));
  const named = new Set(idle.flatMap(agentsRunBy).map(({ name }) => name));
  for (const { name, span } of idle.filter((agent) => !named.has(agent.name))) {
    report("agent-unused", span, `\`${name}\` can never run.`, {
      help: "List it under the `contains` of an ensemble, or `call` it.",
    });
  }
}
