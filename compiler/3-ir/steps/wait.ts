import type { Expression } from "../expression.js";
import type { Declared, EffectStep } from "../step.js";
import type { StepDescription } from "./description.js";

/** What a step that waits for an event or an answer may say about it. */
export interface MessageStep extends EffectStep {
  readonly output?: Declared;
  /** The written `timeout`. Unlike that of a try, it runs on while no process does. */
  readonly limit?: Expression;
}

export interface WaitStep extends MessageStep {
  readonly kind: "wait";
  /** What `value` is: a length of time, a date or a datetime, or an event's name. Only an event gives a result. */
  readonly for: "duration" | "moment" | "event";
  readonly value: Expression;
}

export const WAIT = {
  operands: ({ value, limit, name }) => [value, limit, name],
  prompts: null,
  mapData: null,
  target: ({ target }) => target,
  blocks: null,
  modules: null,
  control: "next",
  effect: "ordered",
  canSuspend: true,
} satisfies StepDescription<WaitStep>;

/** An event's name, with `*` for each part that only the run knows. */
export function eventPatternOf(name: Expression): string {
  if (name.kind === "literal") return String(name.value);
  return name.kind === "text"
    ? name.parts.map((part) => (typeof part === "string" ? part : "*")).join("")
    : "*";
}
