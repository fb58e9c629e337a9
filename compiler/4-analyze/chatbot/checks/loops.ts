import type { Chatbot } from "../../../3-ir/chatbot/index.js";
import { reached } from "../../../support/graphs.js";
import type { Cells } from "../cells.js";
import { startOf, type Node } from "../graph.js";
import { closingJump, Turns } from "../turns.js";
import type { Subject } from "./subject.js";

/** A cycle of jumps waits for the user in each iteration, or has `tries`. */
export function checkLoops({ chatbot, cells, withErrors, report }: Subject): void {
  const turns = Turns.of(chatbot, cells, (call, cell) => isLikelyKept(cells, call, cell));
  const verdicts = new Map<number, { jump: Node; isEndless: boolean; cycle: Node[] }>();
  for (const cycle of turns.busyLoops()) {
    const jump = closingJump(cycle);
    const involved = reached(cycle, (node) => [...turns.movesOf(node), ...startsOf(turns, node)]);
    if (!jump || [...involved].some(({ agent }) => withErrors.has(agent))) continue;
    const isEndless = hasNoWayOut(turns, chatbot, cycle);
    if (isEndless || !verdicts.has(jump.span.start))
      verdicts.set(jump.span.start, { jump, isEndless, cycle });
  }
  for (const { jump, isEndless, cycle } of verdicts.values()) {
    const help = "Put a `user` step inside the loop, or give the jump `tries`.";
    const call = cycle.find((node) => startOf(node, turns.control) && mayWait(turns, node));
    if (isEndless)
      report(
        "loop-endless",
        jump.span,
        "This loop never waits for the user and has no way out, so the turn never ends.",
        { help },
      );
    else {
      report("loop-may-spin", jump.span, "This loop can repeat without waiting for the user.", {
        help,
        related: call && [{ span: call.span, message: "this can finish without waiting" }],
      });
    }
  }
}

/** A call's failure is a way out only if the callee has code that reports one. */
function hasNoWayOut(turns: Turns, chatbot: Chatbot, cycle: readonly Node[]): boolean {
  const mayFail = (node: Node): boolean => {
    if (node.kind !== "call" || node.callee.kind !== "function")
      return node.kind === "talk" || (node.step?.kind === "return" && node.step.outcome === "error");
    const code = chatbot.pythonFiles.map(({ text }) => text).join("\n");
    return (
      chatbot.functions.get(node.callee.name)?.kind !== "python" || /\b(?:error|raise|assert)\b/.test(code)
    );
  };
  const onward = reached(cycle, (node) =>
    node.kind === "call" && !node.isHandled && !partsOf(turns, node).some(mayFail)
      ? node.next.slice(0, 1)
      : turns.movesOf(node),
  );
  return ![...onward].some((node) => node.kind === "finish" || mayWait(turns, node));
}

function mayWait(turns: Turns, node: Node): boolean {
  return partsOf(turns, node).some(
    ({ kind, agent }) => kind === "user" || (kind === "talk" && agent.kind !== "kb"),
  );
}

/** A node, and all that it can run if it is a call. */
function partsOf(turns: Turns, node: Node): Node[] {
  return [node, ...reached(startsOf(turns, node), (each) => [...each.next, ...startsOf(turns, each)])];
}

function startsOf({ control }: Turns, node: Node): Node[] {
  return [startOf(node, control) ?? []].flat();
}

function isLikelyKept(cells: Cells, { agent, callee }: Node & { kind: "call" }, cell: string): boolean {
  if (cells.functionsMaySet(cell) || cell.startsWith(`${callee.name}.`)) return false;
  if (callee.kind === "function") return true;
  return (
    callee.kind === "agent" &&
    [...cells.settersOf(cell), ...cells.extractorsOf(cell)].every((each) => each === agent)
  );
}
