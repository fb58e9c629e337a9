import { modelsIn, obtain, outwardsFrom } from "../../runtime/core/index.js";
import type { EntryOf } from "../../runtime/journal/entries.js";
import { addEntry, keyOf, NO_SPEND, type History, type Spend } from "../../runtime/journal/index.js";
import { byPosition } from "../../runtime/hosts/run/positions.js";
import { waitsIn } from "../../runtime/hosts/run/suspensions.js";
import { describeWait } from "../../runtime/hosts/suspension.js";

/** A step, iteration or block, with the totals of all that is inside it. */
export interface StepNode {
  readonly id: string;
  name?: string;
  /** What was paid for in this run. */
  spend: Spend;
  toolCalls: number;
  /** Tool calls that a person declined. */
  declined: number;
  /** Results that were taken from the replayed run. */
  reused: number;
  /** In the run's own milliseconds. */
  start?: number;
  end?: number;
  /** Failures that it recovered from, fallbacks that answered, and questions that it waits on. */
  readonly notes: string[];
  children: StepNode[];
}

/** The top-level steps of a run. `others` has the ids of steps to include although the journal may lack them. */
export function stepTree(history: History, others: ReadonlySet<string> = new Set()): StepNode[] {
  const nodes = new Map<string, StepNode>();
  const root = newNode("");
  const nodeAt = (id: string): StepNode =>
    obtain(nodes, id, () => {
      const node = newNode(id);
      const [, parent] = outwardsFrom(id);
      (parent === undefined ? root : nodeAt(parent)).children.push(node);
      return node;
    });

  for (const entry of history.entries) {
    // A discarded reply was still paid for.
    if (entry.kind !== "model" && entry.kind !== "tool" && entry.kind !== "input" && entry.kind !== "wait")
      continue;
    const own = nodeAt(entry.step);
    own.name = entry.name ?? own.name ?? (entry.kind === "model" ? "task" : entry.kind);
    if (entry.kind === "model") noteFallback(own, entry);
    for (const node of [...outwardsFrom(entry.step)].map(nodeAt)) {
      node.spend = addEntry(node.spend, entry);
      if (entry.reused) node.reused += 1;
      else if (entry.kind === "tool") node[entry.declined ? "declined" : "toolCalls"] += 1;
      node.start = Math.min(node.start ?? Infinity, Math.max(0, entry.at - (entry.ms ?? 0)));
      node.end = entry.at;
    }
  }
  for (const { step, name } of history.calls.values()) nodeAt(step).name = name;
  for (const entry of history.effects.values())
    if (entry.kind === "failure") nodeAt(entry.step).notes.push(`failed and continued: ${entry.result}`);
  for (const question of history.waiting)
    if (question.until === undefined) nodeAt(question.step).notes.push(`waits for ${keyOf(question)}`);
  for (const { step, name = "wait" } of history.waits.values()) Object.assign(nodeAt(step), { name });
  for (const each of waitsIn(history))
    nodeAt(each.id.replace(/#.*/, "")).notes.push(`waits ${describeWait(each)}`);
  for (const id of others) nodeAt(id);
  return tidied(root, others).children;
}

function noteFallback({ notes }: StepNode, entry: EntryOf<"model">): void {
  const { model } = entry.result;
  const note = `answered by ${model}`;
  if (model && !notes.includes(note) && model !== modelsIn(entry.request.model)[0]) notes.push(note);
}

function newNode(id: string): StepNode {
  return { id, spend: NO_SPEND, toolCalls: 0, declined: 0, reused: 0, notes: [], children: [] };
}

/** An iteration or branch that holds one step adds nothing to that step's own line. */
function tidied(node: StepNode, kept: ReadonlySet<string>): StepNode {
  const children = node.children.toSorted((a, b) => byPosition(a.id, b.id)).map((each) => tidied(each, kept));
  const [only] = children;
  const isWrapper =
    node.id.includes(".") && node.name === undefined && node.notes.length === 0 && !kept.has(node.id);
  return only && children.length === 1 && isWrapper ? only : { ...node, children };
}
