import type { Agent, Callee, Step, Steps } from "../../3-ir/chatbot/index.js";
import { branchesOf, subflowsOf, testsIn } from "../../3-ir/chatbot/walk.js";

/** The point before a step, or the end of a list of steps. */
export interface Place {
  readonly step?: Step;
  /** What comes after the step, or after the chain that this list is a branch of. Nothing ends the flow. */
  readonly next?: Place;
  /** Where each branch of a chain begins, and its `else` last. */
  readonly branches: readonly Place[];
}

/**
 * The steps of one agent, linked in the order in which they run. The emitted states and the graph that Lean's theorem is
 * about are both derived from this, so the two cannot disagree about where control goes.
 */
export class Places {
  readonly start: Place;
  /** Each comes after those that it falls or branches into. */
  readonly all: Place[] = [];
  /** By label or subflow. */
  readonly named = new Map<string, Place>();
  /** The labels that something jumps to. */
  readonly targets = new Set<string>();

  constructor(agent: Agent) {
    this.start = this.link("steps" in agent ? agent.steps : [], undefined);
    for (const { name, steps } of subflowsOf(agent)) this.named.set(name, this.link(steps, undefined));
  }

  /** A `user` step that opens its agent consumes the current message. Any other waits for the next. */
  takesMessage(place: Place): boolean {
    return place === this.start;
  }

  /** Whether control can come into the step from elsewhere: after a wait, a call or a jump. */
  isEntered(step: Step): boolean {
    if (step.kind === "if")
      return branchesOf(step).some((body) => body.some((inner) => this.isEntered(inner)));
    if (step.kind === "label") return this.targets.has(step.name);
    return step.kind === "user" || (step.kind === "call" && step.target.kind !== "function");
  }

  private link(steps: Steps, after: Place | undefined): Place {
    let next: Place = { next: after, branches: [] };
    this.all.push(next);
    for (const step of steps.toReversed()) {
      const rest = next;
      const branches = branchesOf(step).map((body) => this.link(body, rest));
      next = { step, next: rest, branches };
      this.all.push(next);
      if (step.kind === "label" && !this.named.has(step.name)) this.named.set(step.name, next);
      if (step.kind === "next") this.targets.add(step.target.name);
    }
    return next;
  }
}

/** The end of a branch is the place after its chain. */
export function pastEnds(place: Place): Place {
  return !place.step && place.next ? pastEnds(place.next) : place;
}

/** A callee's error ends the caller too, unless the next step asks about it. */
export function isHandled({ name }: Callee, after: Place): boolean {
  return testsIn(pastEnds(after).step).some((test) => test.kind === "outcome" && test.callee.name === name);
}
