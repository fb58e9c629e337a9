import { obtain } from "../../../runtime/core/index.js";
import { textOf } from "../../1-parse/source.js";
import type { Agent, Chatbot, Step } from "../../3-ir/chatbot/index.js";
import { policyAgentsOf } from "../../3-ir/chatbot/walk.js";
import { graphOf, type Node } from "../../4-analyze/chatbot/graph.js";
import { handOffsIn } from "../../4-analyze/chatbot/hand-offs.js";
import { reached } from "../../support/graphs.js";
import { labelled, nodeText, subgraph, type Shape } from "./text.js";

type Look = readonly [shape: Shape, label: string];

/** A Mermaid flowchart with a box for each agent. Dotted arrows lead from one agent to another. */
export function emitChatbotGraph(chatbot: Chatbot): string {
  const agents = [...chatbot.agents.values()];
  const boxOf = (name: string): string => `agent${agents.findIndex((agent) => agent.name === name) + 1}`;
  const ids = new Map<Node, string>();
  const idOf = (node: Node): string => obtain(ids, node, () => `n${ids.size + 1}`);
  const links: string[] = [];
  const link = (from: string, to: string, label?: string): void =>
    void links.push(`  ${from} -.->${labelled(label)} ${boxOf(to)}`);

  const boxes = agents.flatMap((agent) => {
    const nodes = reached([drawn(graphOf(agent).entry)], (node) => arrowsFrom(node).map(([next]) => next));
    const lines = [...nodes].flatMap((node) => {
      const own = nodeText(idOf(node), ...lookOf(node));
      if (node.kind === "call" && node.callee.kind === "agent") link(idOf(node), node.callee.name);
      return [
        own,
        ...arrowsFrom(node).map(([next, text]) => `${idOf(node)} -->${labelled(text)} ${idOf(next)}`),
      ];
    });
    for (const [name, label] of relationsOf(agent)) link(boxOf(agent.name), name, label);
    return subgraph(boxOf(agent.name), agent.name, lines);
  });
  for (const { from, to } of handOffsIn(chatbot)) link(boxOf(from.name), to.name, "hands off");
  return ["flowchart TD", ...boxes, ...new Set(links), ""].join("\n");
}

function relationsOf(agent: Agent): (readonly [name: string, label: string])[] {
  const { before, after } = agent.kind === "ensemble" ? agent.guardrails : { before: [], after: [] };
  const groups = {
    member: agent.kind === "ensemble" ? agent.members : [],
    before,
    after,
    policy: policyAgentsOf(agent),
  };
  return Object.entries(groups).flatMap(([label, names]) => names.map(({ name }) => [name, label] as const));
}

/** A plain jump or `return` is an arrow, and no node. */
function drawn(node: Node): Node {
  const passed = reached([node], ({ kind, step, next }) =>
    kind === "step" && (step?.kind === "next" || step?.kind === "return") ? next : [],
  );
  return [...passed].at(-1) ?? node;
}

function arrowsFrom(node: Node): (readonly [Node, string | undefined])[] {
  const labels = labelsOf(node);
  return node.next.flatMap((next, index) =>
    labels[index] === null ? [] : [[drawn(next), labels[index]] as const],
  );
}

/** `null` leaves an arrow out. A failure that ends the caller would have one at each call. */
function labelsOf(node: Node): readonly (string | null | undefined)[] {
  if (node.kind === "test") return node.condition ? ["yes", "no"] : ["first time", "later"];
  if (node.kind === "tries") return ["yes", "no"];
  return node.kind === "talk" ? [null, null] : [undefined, null, "runs"];
}

function lookOf(node: Node): Look {
  const { agent } = node;
  switch (node.kind) {
    case "test":
      return ["choice", node.condition ? textOf(node.condition.span) : "opening"];
    case "tries":
      return ["loop", `tries left, of ${node.limit}`];
    case "user":
    case "take":
      return ["person", "user"];
    case "call":
      return [node.callee.kind === "function" ? "work" : "module", `call: ${node.callee.name}`];
    case "finish":
      return ["end", node.outcome];
    case "talk": {
      const functions = agent.kind === "llm" ? agent.uses : agent.kind === "external" ? [agent.function] : [];
      const names = functions.map(({ name }) => name).join(", ");
      return ["loop", `${agent.kind} agent${names && `: ${names}`}`];
    }
    case "step":
      return ["work", titleOf(node.step)];
  }
}

function titleOf(step: Step | undefined): string {
  if (step?.kind === "bot")
    return `bot: ${step.text.map((part) => (typeof part === "string" ? part : textOf(part.span))).join("")}`;
  if (step?.kind === "set")
    return `set: ${step.assignments.map(({ target }) => textOf(target.span)).join(", ")}`;
  return step?.kind === "label" ? `label: ${step.name}` : (step?.kind ?? "");
}
