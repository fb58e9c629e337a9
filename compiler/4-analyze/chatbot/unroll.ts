import type { Value } from "../../../runtime/core/index.js";
import { stepsOf, testsIn } from "../../3-ir/chatbot/walk.js";
import type { Cells, Facts } from "./cells.js";
import { nodesFrom, type Node } from "./graph.js";

/** Whether a call is taken to leave a cell as it is. */
export type Preserves = (call: Node & { kind: "call" }, cell: string) => boolean;

const MAX_COPIES = 8;
const NOTHING: Facts = new Map();

/**
 * Copies each node once for each set of constants and outcomes that are known there, and keeps only one successor of a test that
 * they decide. A loop that a flag allows only once is then not a cycle. If that would take too many
 * copies, the graph stays as it is.
 */
export function unroll(entry: Node, cells: Cells, preserves: Preserves): Node {
  const tests = stepsOf(entry.agent).flatMap(testsIn);
  const tested = new Set(tests.flatMap((test) => cells.factOf(test) ?? []));
  const copies = new Map<Node, Map<string, Node>>();
  const pending: { copy: Node; edges: [Node, Facts][] }[] = [];
  const copyOf = (node: Node, facts: Facts): Node => {
    const known = copies.get(node) ?? new Map<string, Node>();
    const key = JSON.stringify([...facts].toSorted(([a], [b]) => (a < b ? -1 : 1)));
    const found = known.get(key);
    if (found) return found;
    const answer = node.kind === "test" && node.condition ? cells.valueOf(node.condition, facts) : undefined;
    const copy: Node = answer === undefined ? { ...node, next: [] } : { ...node, kind: "step", next: [] };
    // Only the facts that some condition tests are worth a copy.
    const edges = node.next.flatMap((next, index): [Node, Facts][] => {
      const after = [...factsAfter(node, index, facts, cells, preserves)].filter(([name]) =>
        tested.has(name),
      );
      return answer === undefined || answer === (index === 0) ? [[next, new Map(after)]] : [];
    });
    copies.set(node, known.set(key, copy));
    pending.push({ copy, edges });
    return copy;
  };

  const limit = MAX_COPIES * nodesFrom(entry).length;
  const result = copyOf(entry, NOTHING);
  for (const { copy, edges } of pending) {
    if (pending.length > limit) return entry;
    copy.next.push(...edges.map(([next, facts]) => copyOf(next, facts)));
  }
  return result;
}

function factsAfter(node: Node, edge: number, facts: Facts, cells: Cells, preserves: Preserves): Facts {
  if (node.kind === "user" || node.kind === "take" || node.kind === "talk" || edge === 2) return NOTHING;
  if (node.kind === "call") {
    const kept = [...facts].filter(([cell]) => !cell.endsWith("!") && preserves(node, cell));
    return new Map<string, Value>([...kept, [`${node.callee.name}!`, edge === 0 ? "success" : "error"]]);
  }
  const after = new Map(facts);
  for (const { target, source } of node.step?.kind === "set" ? node.step.assignments : []) {
    const [cell, value] = [cells.of(target.owner, target.name), cells.valueOf(source, after)];
    if (value === undefined) after.delete(cell);
    else after.set(cell, value);
  }
  return after;
}
