import type { Span } from "../../1-parse/source.js";
import type { Agent, Callee, Outcome, Step } from "../../3-ir/chatbot/index.js";
import type { Expression } from "../../3-ir/expression.js";
import { reached } from "../../support/graphs.js";
import { isHandled, Places, type Place } from "./places.js";

/** A place that control can be at. verifier/Spexc/Chat/Semantics.lean says what each kind does. */
export type Node = {
  readonly agent: Agent;
  readonly span: Span;
  /** Absent where no step is written, as at the end of a list. */
  readonly step?: Step;
  /** Of two, the first is for yes or success. */
  readonly next: Node[];
} & (
  | { readonly kind: "step" | "user" | "take" | "talk" }
  /** With no condition, it is one that the source does not show. */
  | { readonly kind: "test"; readonly condition?: Expression }
  /** Copies of one node share their `counter`. */
  | { readonly kind: "tries"; readonly limit: number; readonly counter: object }
  /** A subflow's first node is its third `next`. Unless `isHandled`, a failure ends the caller. */
  | { readonly kind: "call"; readonly callee: Callee; readonly isHandled: boolean }
  | { readonly kind: "finish"; readonly outcome: Outcome }
);

/** The first node of each agent. */
export type Control = ReadonlyMap<string, Node>;

/** `places` are the first nodes of its labels and subflows. */
export function graphOf(agent: Agent): { entry: Node; places: Node[] } {
  const places = new Places(agent);
  const nodes = new Map<Place, Node>();
  const exits = exitsOf(agent);
  const nodeAt = (place: Place | undefined): Node => (place && nodes.get(place)) ?? exits.success;
  /** A jump or a call of a subflow may precede its target, so that edge is added last. */
  const links: [node: Node, edge: number, name: string][] = [];
  const linked = (node: Node, edge: number, name: string): Node => {
    links.push([node, edge, name]);
    return node;
  };

  for (const place of places.all) nodes.set(place, nodeOf(place));
  for (const [node, edge, name] of links) node.next[edge] = nodeAt(places.named.get(name));
  const script = nodeAt(places.start);
  const isOnce = agent.kind === "ensemble" && agent.steps.length > 0;
  return {
    places: Array.from(places.named.values(), nodeAt),
    entry: isOnce ? { agent, span: agent.span, kind: "test", next: [script, exits.success] } : script,
  };

  function nodeOf(place: Place): Node {
    const { step, next, branches } = place;
    const after = nodeAt(next);
    if (!step || !next) return after;
    const at = { agent, span: step.span, step };
    const limited = (limit: number | undefined, span: Span, yes: Node, no: Node): Node => {
      if (limit === undefined) return yes;
      return limit === 0
        ? { ...at, span, kind: "step", next: [no] }
        : { ...at, span, kind: "tries", limit, counter: {}, next: [yes, no] };
    };
    switch (step.kind) {
      case "user":
        return { ...at, kind: places.takesMessage(place) ? "take" : "user", next: [after] };
      case "call": {
        const { target: callee } = step;
        const continues = isHandled(callee, next);
        const edges = [after, continues ? after : exits.error];
        const call: Node = { ...at, kind: "call", callee, isHandled: continues, next: edges };
        return callee.kind === "subflow" ? linked(call, 2, callee.name) : call;
      }
      case "if":
        return step.branches.reduceRight(
          (otherwise, { span, condition, tries }, index) => {
            const edges = [nodeAt(branches[index]), otherwise];
            const test: Node = { ...at, span, kind: "test", condition, next: edges };
            return limited(tries, span, test, otherwise);
          },
          nodeAt(branches.at(-1)),
        );
      case "next": {
        const jump = limited(step.tries, step.span, after, after);
        if (step.tries === 0) return jump;
        const node: Node = step.tries === undefined ? { ...at, kind: "step", next: [] } : jump;
        return linked(node, 0, step.target.name);
      }
      case "return":
        return { ...at, kind: "step", next: [exits[step.outcome]] };
      case "bot":
      case "set":
      case "label":
        return { ...at, kind: "step", next: [after] };
    }
  }
}

export function nodesFrom(...roots: Node[]): Node[] {
  return [...reached(roots, ({ next }) => next)];
}

/** Where a call starts. A function has no nodes. */
export function startOf(node: Node, control: Control): Node | undefined {
  if (node.kind !== "call") return undefined;
  return node.callee.kind === "agent" ? control.get(node.callee.name) : node.next[2];
}

/** Where the steps lead when they end. Only a flow is finished then. */
function exitsOf(agent: Agent): Record<Outcome, Node> {
  const at = { agent, span: agent.span };
  const finish = (outcome: Outcome): Node => ({ ...at, kind: "finish", outcome, next: [] });
  const [success, error] = [finish("success"), finish("error")];
  if (agent.kind === "flow") return { success, error };
  // An ensemble ends only on a message that is outside its scope, which is an error.
  const talk: Node = { ...at, kind: "talk", next: [agent.kind === "ensemble" ? error : success, error] };
  return { success: talk, error: agent.kind === "ensemble" ? talk : error };
}
