import { labelOf, obtain } from "../../../runtime/core/index.js";
import { oneLine } from "../../../runtime/hosts/display.js";
import { loopOf as parentOf } from "../../../runtime/journal/failed-iterations.js";
import type { History } from "../../../runtime/journal/index.js";
import { stepTree, type StepNode } from "../../system/step-tree.js";
import type { Row, StepStatus } from "./protocol.js";
import type { StepState } from "./states.js";

const MAX_ITEM_LENGTH = 80;

/** A block has the first of these that is in it. */
const URGENCY: readonly StepStatus[] = [
  "paused",
  "running",
  "failed",
  "stopped",
  "recovered",
  "done",
  "replayed",
];

type Draft = { -readonly [Key in keyof Row]: Row[Key] };

/** The tree of `spexc runs show` as a list, with the steps that have no result yet or never make a call. */
export function rowsOf(history: History, states: ReadonlyMap<string, StepState>): Row[] {
  const rows: Draft[] = [];
  const loops = new Map<string, boolean>();
  /** Numbers directly below a step are its iterations, unless it calls a module. */
  const mayLoop = (id: string): boolean =>
    obtain(loops, id, () => /(^|\.)p?\d+$/.test(id) && !history.calls.has(id) && !mayLoop(parentOf(id)));

  /** Returns the row, and whether there is a failure in it. */
  const add = (node: StepNode, depth: number): { row: Draft; hasFailure: boolean } => {
    const { id, spend, toolCalls, declined, reused, children } = node;
    const { items, ...state } = states.get(id) ?? { status: "done" };
    const row: Draft = {
      id,
      depth,
      ...state,
      name: node.name ?? state.name,
      spend: spend.calls > 0 ? spend : undefined,
    };
    if (row.status === "done" && reused > 0 && spend.calls + toolCalls + declined === 0)
      row.status = "replayed";
    [row.start, row.end] = [earliest(node.start, state.start), state.end ?? node.end];
    rows.push(row);

    let [begun, failed, hasFailure] = [0, 0, row.error !== undefined];
    for (const child of children) {
      const { row: inner, hasFailure: hasFailed } = add(child, depth + 1);
      // The run went on after a failure that has not failed this step too.
      const status = inner.status === "failed" ? "recovered" : inner.status;
      if (status !== "done" && URGENCY.indexOf(status) < URGENCY.indexOf(row.status)) row.status = status;
      if (inner.status === "running")
        [row.start, row.end] = [earliest(row.start, inner.start), inner.end ?? row.end];
      hasFailure ||= hasFailed;
      const number = mayLoop(id) && Number(/^\d+(?=\.|$)/.exec(child.id.slice(id.length + 1)));
      if (!number) continue;
      [begun, failed] = [begun + 1, failed + Number(hasFailed)];
      if (parentOf(child.id) === id) inner.kind = `iteration ${number}`;
      const item = items?.[number - 1];
      if (item !== undefined) inner.item = oneLine(labelOf(item).slice(0, MAX_ITEM_LENGTH));
    }
    if (begun > 0 || items) row.iterations = { begun, failed, total: items?.length };
    return { row, hasFailure };
  };
  for (const node of stepTree(history, new Set(states.keys()))) add(node, 0);
  return rows;
}

function earliest(one: number | undefined, other: number | undefined): number | undefined {
  return one === undefined || other === undefined ? (one ?? other) : Math.min(one, other);
}
