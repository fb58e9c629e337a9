import type { Value } from "../../../../runtime/core/index.js";
import type { Agent, Callee } from "../../../3-ir/chatbot/index.js";
import { stepsOf } from "../../../3-ir/chatbot/walk.js";
import { reached } from "../../../support/graphs.js";
import { graphOf, nodesFrom, type Node } from "../graph.js";
import type { Subject } from "./subject.js";

/** The agents that one can call in every run, because no flag limits the call to once. */
export function unlatchedCalls(subject: Subject, agent: Agent): Callee[] {
  if (agent.kind === "ensemble") return [];
  const { entry } = graphOf(agent);
  const latches = latchesOf(subject, agent);
  return nodesFrom(entry).flatMap((node) =>
    node.kind === "call" &&
    node.callee.kind === "agent" &&
    !latches.some((latch) => preventsRepeat(subject, latch, entry, node))
      ? [node.callee]
      : [],
  );
}

interface Latch {
  readonly cell: string;
  readonly value: Value;
}

/** The cells that this agent sets to one constant, and that nothing else can change afterwards. */
function latchesOf({ cells }: Subject, agent: Agent): Latch[] {
  const writes = stepsOf(agent)
    .flatMap((step) => (step.kind === "set" ? step.assignments : []))
    .map(({ target, source }) => ({
      cell: cells.of(target.owner, target.name),
      value: cells.valueOf(source, new Map()),
    }));
  // A model fills in a flow's args from what the user says to it.
  const listens = (each: Agent): boolean =>
    each.kind !== "flow" || stepsOf(each).some(({ kind }) => kind === "user");
  return writes.flatMap(({ cell, value }) => {
    const isReset =
      writes.some((other) => other.cell === cell && other.value !== value) ||
      cells
        .settersOf(cell)
        .some((each) => each !== agent && each.kind !== "ensemble" && each.name !== "main") ||
      cells.extractorsOf(cell).some(listens) ||
      cells.functionsMaySet(cell);
    return value === undefined || isReset ? [] : [{ cell, value }];
  });
}

/** The call cannot be reached once the latch is set, and no run that makes it fails to set the latch. */
function preventsRepeat({ cells }: Subject, { cell, value }: Latch, entry: Node, call: Node): boolean {
  const whenSet = reached([entry], (node) => {
    const answer =
      node.kind === "test" && node.condition
        ? cells.valueOf(node.condition, new Map([[cell, value]]))
        : undefined;
    return node.next.filter((_, index) => answer === undefined || answer === (index === 0));
  });
  const sets = ({ step }: Node): boolean =>
    step?.kind === "set" &&
    step.assignments.some(({ target }) => cells.of(target.owner, target.name) === cell);
  const whileUnset = (from: readonly Node[]): Node[] => [
    ...reached(from, (node) => (sets(node) ? [] : node.next)),
  ];
  const endsUnset = whileUnset(call.next.slice(0, 1)).some(({ kind }) => kind === "finish");
  return !whenSet.has(call) && !(whileUnset([entry]).includes(call) && endsUnset);
}
