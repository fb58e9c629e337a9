import type { ToolOptions } from "../run.js";
import { lookUp, type Value, type ValueMap } from "../values/value.js";
import type { Agent, Script } from "./definition.js";
import { callFromStep } from "./functions.js";
import type { Activation, Outcome } from "./memory.js";
import type { Turn } from "./turn.js";
import { understand, verdictOn } from "./understanding.js";

/** How a state ends. */
export type Move =
  | { kind: "next" | "wait" | "take"; state: string }
  | { kind: "call"; agent: string; args: ValueMap; state: string }
  | { kind: "subflow"; name: string; start: string; state: string }
  | { kind: "end"; outcome: Outcome; note?: string };

/** All that the steps of an agent can do. */
export class Flow {
  constructor(
    private readonly turn: Turn,
    private readonly agent: Agent,
    private readonly script: Script,
    private readonly activation: Activation,
  ) {}

  say(text: string): void {
    this.turn.say(text);
  }

  /** Calls a function, and tells whether it succeeded. */
  run(
    name: string,
    given: Readonly<Record<string, Value>> = {},
    options: Pick<ToolOptions, "readsFailure"> = {},
  ): Promise<boolean> {
    return callFromStep(this.turn, name, given, options.readsFailure);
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
    if (verdictOn(this.turn, test) === undefined)
      await understand(this.turn, this.agent, this.activation, { alsoTest: name });
    return verdictOn(this.turn, test) === true;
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
    this.turn.setting.run.frame.shared.probes?.reached(this.agent.name, probe);
  }

  next(state: string): Move {
    return { kind: "next", state };
  }

  /** A `user` step. It passes only on a message that has been neither answered nor taken. */
  wait(state: string): Move {
    return { kind: "wait", state };
  }

  /** A `user` step that opens the agent, and takes the message in hand. */
  take(state: string): Move {
    return { kind: "take", state };
  }

  /** Gives the conversation to an agent, and goes on at `state` when that has finished. */
  call(agent: string, state: string, args: ValueMap = {}): Move {
    return { kind: "call", agent, args, state };
  }

  /** Runs the subflow that begins at `start`, and goes on at `state` when that has ended. */
  subflow(name: string, start: string, state: string): Move {
    return { kind: "subflow", name, start, state };
  }

  end(outcome: Outcome = "success", note?: string): Move {
    return { kind: "end", outcome, note };
  }
}
