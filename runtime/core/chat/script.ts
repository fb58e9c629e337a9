import { lookUp, type Value, type ValueMap } from "../values/value.js";
import { beginCall } from "./background.js";
import type { StateScope } from "./corrections.js";
import type { Agent, Script } from "./definition.js";
import { callFromStep, type StepCallOptions } from "./functions.js";
import type { Activation, Outcome } from "./memory.js";
import { DEFAULT_REPLIES } from "./prompts.js";
import type { Turn } from "./turn.js";
import { decide } from "./understanding.js";

/** How a state ends. */
export type Transition =
  | { kind: "next" | "wait" | "take"; state: string }
  | { kind: "call"; agent: string; args: ValueMap; state: string }
  | { kind: "subflow"; name: string; start: string; state: string }
  | { kind: "end"; outcome: Outcome; note?: string };

/** All that the steps of an agent can do. */
export class Flow {
  /** The first line that the steps say after a side effect, if they have read no value for it. */
  report: string | undefined;
  private readonly earlierCalls: Activation["calls"];

  constructor(
    private readonly turn: Turn,
    private readonly agent: Agent,
    private readonly script: Script,
    private readonly activation: Activation,
    private readonly scope: StateScope,
  ) {
    this.earlierCalls = activation.calls;
  }

  say(text: string): void {
    if (this.activation.calls !== this.earlierCalls && this.scope.reads.size === 0) this.report ??= text;
    this.turn.say(text);
  }

  /** Calls a function, and returns whether it succeeded. */
  async run(
    name: string,
    values: Readonly<Record<string, Value>> = {},
    options: StepCallOptions = {},
  ): Promise<boolean> {
    const succeeded = await this.scope.calling(() => callFromStep(this.turn, name, values, options));
    const [first = null, ...others] = Object.values(values);
    this.scope.refused = succeeded || others.length > 0 ? null : first;
    return succeeded;
  }

  /** Sets a typed arg to a value whose type is not known. The turn fails if it does not fit. */
  set(reference: string, value: Value): void {
    this.turn.scope.set(reference, value);
  }

  /** Sets a typed arg to the user's message. If that does not fit, the user is told why, and the arg is unset. */
  setToMessage(reference: string): void {
    const { scope } = this.turn;
    const reason = scope.setFromUser(reference, scope.message);
    if (reason === undefined) return;
    scope.set(reference, null);
    this.say(reason);
  }

  /** The next statement sets `cell` to a value that is made of these cells. */
  label(cell: string, from: readonly string[]): void {
    const { labels } = this.turn;
    labels?.set(cell, labels.of(from));
  }

  succeeded(callee: string): boolean {
    return this.turn.memory.outcomes.get(callee) === "success";
  }

  failed(callee: string): boolean {
    return this.turn.memory.outcomes.get(callee) === "error";
  }

  clicked(button: string): boolean {
    return this.turn.click === button.trim();
  }

  /** Whether one of the script's `tests` holds. */
  async holds(name: string): Promise<boolean> {
    const test = lookUp(this.script.tests ?? {}, name);
    if (!test) throw new Error(`the agent ${this.agent.name} has no test ${name}`);
    return await decide(this.turn, this.agent, this.activation, test);
  }

  /** True the first `limit` times that it is asked in one run of the agent. */
  tries(counter: string, limit: number): boolean {
    const counts = new Map(this.activation.tries);
    const count = counts.get(counter) ?? 0;
    if (count < limit) this.activation.tries = [...counts.set(counter, count + 1)];
    return count < limit;
  }

  /** Only a chatbot that is built for its tests calls this. */
  reached(probe: number): void {
    this.turn.shared.run.frame.shared.probes?.reached(this.agent.name, probe);
  }

  next(state: string): Transition {
    return { kind: "next", state };
  }

  /** A `user` step. It waits, unless the current message has been neither answered nor consumed. */
  wait(state: string): Transition {
    return { kind: "wait", state };
  }

  /** A `user` step that opens the agent, and consumes the current message. */
  take(state: string): Transition {
    return { kind: "take", state };
  }

  /** Passes the conversation to an agent, and continues at `state` when that has finished. */
  call(agent: string, state: string, args: ValueMap = {}): Transition {
    return { kind: "call", agent, args, state };
  }

  /** Starts a workflow that waits, and continues at `state` in the turn that brings its result. */
  start(name: string, state: string, values: ValueMap = {}, { from }: StepCallOptions = {}): Transition {
    beginCall(this.turn, this.activation, this.turn.nextId(), { name, values, ...(from && { from }) });
    return this.next(state);
  }

  /** Runs the subflow that begins at `start`, and continues at `state` when that has ended. */
  subflow(name: string, start: string, state: string): Transition {
    return { kind: "subflow", name, start, state };
  }

  end(outcome: Outcome = "success", note?: string): Transition {
    // The user was promised an answer, and the steps have given none.
    if (this.turn.shared.declinedAt === this.turn.replies.length) this.say(DEFAULT_REPLIES.declined);
    return { kind: "end", outcome, note };
  }
}
