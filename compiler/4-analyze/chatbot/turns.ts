import type { Chatbot, Outcome } from "../../3-ir/chatbot/index.js";
import { cyclesOf } from "../../support/components.js";
import { reached } from "../../support/graphs.js";
import type { Cells } from "./cells.js";
import { graphOf, nodesFrom, startOf, type Control, type Node } from "./graph.js";
import { unroll, type Preserves } from "./unroll.js";

/** The moves of a turn whose message has been taken, so that each `user` step waits. */
export class Turns {
  readonly nodes: readonly Node[];
  private readonly outcomes = new Map<Node, Set<Outcome>>();

  constructor(readonly control: Control) {
    this.nodes = nodesFrom(...control.values());
    const users = new Map<Node, Node[]>(this.nodes.map((node) => [node, []]));
    for (const node of this.nodes) {
      this.outcomes.set(node, new Set(node.kind === "finish" ? [node.outcome] : []));
      for (const used of [...node.next, startOf(node, control)]) if (used) users.get(used)?.push(node);
    }
    const pending = this.nodes
      .filter(({ kind }) => kind === "finish")
      .flatMap((node) => users.get(node) ?? []);
    for (let node; (node = pending.pop());) {
      const outcomes = new Set(this.movesOf(node).flatMap((next) => this.outcomesOf(next)));
      if (outcomes.size === this.outcomesOf(node).length) continue;
      this.outcomes.set(node, outcomes);
      pending.push(...(users.get(node) ?? []));
    }
  }

  /** Only the agents that seem to loop without waiting are unrolled, so that most graphs stay as they are written. */
  static of(chatbot: Chatbot, cells: Cells, preserves: Preserves): Turns {
    const plain = new Turns(
      new Map([...chatbot.agents].map(([name, agent]) => [name, graphOf(agent).entry])),
    );
    const suspects = reached(
      plain.busyLoops().flatMap(([node]) => node?.agent.name ?? []),
      (name) => plain.calleesOf(name),
    );
    if (suspects.size === 0) return plain;
    const control = new Map(plain.control);
    for (const [name, entry] of control)
      if (suspects.has(name)) control.set(name, unroll(entry, cells, preserves));
    return new Turns(control);
  }

  /** How the agent or subflow can finish from here without a wait. */
  outcomesOf(node: Node): Outcome[] {
    return [...(this.outcomes.get(node) ?? [])];
  }

  /** Where control can be next, within the same call and turn. */
  movesOf(node: Node): Node[] {
    if (node.kind === "user") return [];
    const start = startOf(node, this.control);
    if (!start) return node.next;
    return node.next.filter(
      (_, index) => index < 2 && this.outcomes.get(start)?.has(index === 0 ? "success" : "error"),
    );
  }

  /** The moves that use up no `tries`. */
  freeMovesOf(node: Node): Node[] {
    return this.movesOf(node).slice(node.kind === "tries" ? 1 : 0);
  }

  /** The cycles that can repeat any number of times in one turn. */
  busyLoops(): Node[][] {
    return cyclesOf(this.nodes, (node) => this.freeMovesOf(node));
  }

  private calleesOf(name: string): string[] {
    const entry = this.control.get(name);
    return (entry ? nodesFrom(entry) : []).flatMap((node) => startOf(node, this.control)?.agent.name ?? []);
  }
}

/** The jump that closes a cycle: the last one in the file. */
export function closingJump(cycle: readonly Node[]): Node | undefined {
  const jumps = cycle.filter(({ step }) => step?.kind === "next");
  return (jumps.length > 0 ? jumps : cycle).toSorted((a, b) => a.span.start - b.span.start).at(-1);
}
