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
  return new Builder(agent).build();
}

export function nodesFrom(...roots: Node[]): Node[] {
  return [...reached(roots, ({ next }) => next)];
}

/** Where a call starts. A function has no nodes. */
export function startOf(node: Node, control: Control): Node | undefined {
  if (node.kind !== "call") return undefined;
  return node.callee.kind === "agent" ? control.get(node.callee.name) : node.next[2];
}

class Builder {
  private readonly places: Places;
  private readonly nodes = new Map<Place, Node>();
  /** A jump or a call of a subflow may precede its target, so that edge is added last. */
  private readonly forward: (() => void)[] = [];
  /** Where the steps lead when they end. Only a flow is finished then. */
  private readonly exits: Readonly<Record<Outcome, Node>>;

  constructor(private readonly agent: Agent) {
    this.places = new Places(agent);
    const at = { agent, span: agent.span };
    const finish = (outcome: Outcome): Node => ({ ...at, kind: "finish", outcome, next: [] });
    const [success, error] = [finish("success"), finish("error")];
    // An ensemble ends only on a message that is outside its scope, which is an error.
    const talk: Node = { ...at, kind: "talk", next: [agent.kind === "ensemble" ? error : success, error] };
    this.exits =
      agent.kind === "flow"
        ? { success, error }
        : { success: talk, error: agent.kind === "ensemble" ? talk : error };
  }

  build(): ReturnType<typeof graphOf> {
    const { agent, places, exits } = this;
    for (const place of places.all) this.nodes.set(place, this.node(place));
    for (const link of this.forward) link();
    const script = this.at(places.start);
    const isOnce = agent.kind === "ensemble" && agent.steps.length > 0;
    return {
      places: Array.from(places.named.values(), (place) => this.at(place)),
      entry: isOnce ? { agent, span: agent.span, kind: "test", next: [script, exits.success] } : script,
    };
  }

  private at(place: Place | undefined): Node {
    return (place && this.nodes.get(place)) ?? this.exits.success;
  }

  private node(place: Place): Node {
    const { step, next, branches } = place;
    const after = this.at(next);
    if (!step || !next) return after;
    const at = { agent: this.agent, span: step.span, step };
    const limited = (limit: number | undefined, span: Span, yes: Node, no: Node): Node => {
      if (limit === undefined) return yes;
      return limit === 0
        ? { ...at, span, kind: "step", next: [no] }
        : { ...at, span, kind: "tries", limit, counter: {}, next: [yes, no] };
    };
    switch (step.kind) {
      case "user":
        return { ...at, kind: this.places.takesMessage(place) ? "take" : "user", next: [after] };
      case "call": {
        const { target: callee } = step;
        const continues = isHandled(callee, next);
        const edges = [after, continues ? after : this.exits.error];
        const call: Node = { ...at, kind: "call", callee, isHandled: continues, next: edges };
        return callee.kind === "subflow" ? this.linked(call, 2, callee.name) : call;
      }
      case "if":
        return step.branches.reduceRight(
          (otherwise, { span, condition, tries }, index) => {
            const test: Node = {
              ...at,
              span,
              kind: "test",
              condition,
              next: [this.at(branches[index]), otherwise],
            };
            return limited(tries, span, test, otherwise);
          },
          this.at(branches.at(-1)),
        );
      case "next": {
        const jump = limited(step.tries, step.span, after, after);
        if (step.tries === 0) return jump;
        return this.linked(
          step.tries === undefined ? { ...at, kind: "step", next: [] } : jump,
          0,
          step.target.name,
        );
      }
      case "return":
        return { ...at, kind: "step", next: [this.exits[step.outcome]] };
      case "bot":
      case "set":
      case "label":
        return { ...at, kind: "step", next: [after] };
    }
  }

  private linked(node: Node, edge: number, name: string): Node {
    this.forward.push(() => (node.next[edge] = this.at(this.places.named.get(name))));
    return node;
  }
}
