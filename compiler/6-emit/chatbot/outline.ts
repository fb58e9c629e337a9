import { builders } from "prettier/doc";
import { textOf } from "../../1-parse/source.js";
import type { Agent, Branch, Step, Steps } from "../../3-ir/chatbot/index.js";
import { branchesOf, subflowsOf } from "../../3-ir/chatbot/walk.js";
import { digestOf } from "../../support/digest.js";
import { atom, object, quoted, type Code } from "../typescript/code.js";

const { fill, group, indent, join, line, softline } = builders;

const QUOTED_LENGTH = 40;

type Line = readonly [summary: string, owner?: Step | Branch];

/** The `Outline` by which a stored conversation finds its place after an edit. */
export function emitOutline(agent: Agent & { steps: Steps }, names: ReadonlyMap<unknown, string>): Code {
  const subflows = subflowsOf(agent);
  const shape = [shapeOf(agent.steps), subflows.map(({ name, steps }) => [name, shapeOf(steps)])];
  const items = [
    ...linesOf(agent.steps),
    ...subflows.flatMap(({ name, steps }): Line[] => [[`begin ${name}`], ...linesOf(steps)]),
  ].map(([summary, owner]) => {
    const name = names.get(owner);
    return name === undefined ? quoted(summary) : `[${quoted(summary)}, ${quoted(name)}]`;
  });
  return object({
    shape: digestOf(JSON.stringify(shape)),
    steps: atom(group(["[", indent([softline, fill(join([",", line], items))]), softline, "]"])),
  });
}

function linesOf(steps: Steps): Line[] {
  return steps.flatMap((step): Line[] => {
    if (step.kind !== "if") return [[summaryOf(step), step]];
    const branches = step.branches.flatMap((branch, index): Line[] => {
      const condition = digestOf(textOf(branch.condition.span).replace(/\s+/g, " "));
      return [[`${index === 0 ? "if" : "elif"} ${condition}`, branch], ...linesOf(branch.steps)];
    });
    const otherwise: Line[] = step.otherwise.length > 0 ? [["else"], ...linesOf(step.otherwise)] : [];
    return [...branches, ...otherwise, ["end"]];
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
    case "user":
    case "set":
    case "return":
      return step.kind;
  }
}

/** The structure of the steps, without their texts and conditions. Stored conversations hold its digest. */
function shapeOf(steps: Steps): unknown {
  return steps.map((step) => [
    step.kind,
    "target" in step ? step.target.name : "name" in step ? step.name : branchesOf(step).map(shapeOf),
  ]);
}
