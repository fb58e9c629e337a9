import type { Agent, Branch, Step, Steps } from "../../3-ir/chatbot/index.js";
import { subflowsOf } from "../../3-ir/chatbot/walk.js";
import { digestOf } from "../../support/digest.js";
import { array, atom, object, options, string, type Code, type Property } from "../typescript/code.js";

const QUOTED_LENGTH = 40;

type Owner = Step | Branch;
type Line = readonly [summary: string, owner?: Owner];

/** The `Layout` by which a stored conversation finds its place after an edit. A script that never stops needs none. */
export function emitLayout(
  agent: Agent & { steps: Steps },
  stops: ReadonlyMap<string, Owner>,
  counters: ReadonlyMap<string, Owner>,
): Code | undefined {
  if (stops.size === 0) return undefined;
  const lines = [
    ...linesOf(agent.steps),
    ...subflowsOf(agent).flatMap(({ name, steps }): Line[] => [[`begin ${name}`], ...linesOf(steps)]),
  ];
  const indexes = new Map(lines.map(([, owner], index) => [owner, index]));
  const indexed = (owners: ReadonlyMap<string, Owner>): Property[] =>
    [...owners].map(([name, owner]) => [name, atom(String(indexes.get(owner)))]);
  return object([
    ["steps", array(lines.map(([summary]) => string(summary)))],
    ["stops", object(indexed(stops))],
    ["counters", options(indexed(counters))],
  ]);
}

function linesOf(steps: Steps): Line[] {
  return steps.flatMap((step): Line[] => {
    if (step.kind !== "if") return [[summaryOf(step), step]];
    const branches = step.branches.flatMap((branch): Line[] => {
      const { file, start, end } = branch.condition.span;
      const condition = digestOf(file.text.slice(start, end).replace(/\s+/g, " "));
      return [[`if ${condition}`, branch], ...linesOf(branch.steps)];
    });
    return [...branches, ["else"], ...linesOf(step.otherwise), ["end"]];
  });
}

function summaryOf(step: Exclude<Step, { kind: "if" }>): string {
  switch (step.kind) {
    case "bot": {
      const [first] = step.text;
      return `bot ${typeof first === "string" ? Array.from(first).slice(0, QUOTED_LENGTH).join("") : ""}`;
    }
    case "call":
      return `call ${step.target.kind} ${step.target.name}`;
    case "label":
      return `label ${step.name}`;
    case "next":
      return `next ${step.target.name}`;
    default:
      return step.kind;
  }
}
