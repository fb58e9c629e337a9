import { asText, show } from "../values/print.js";
import type { Value, ValueMap } from "../values/value.js";
import { Cast } from "./cast.js";
import type { Agent, ChatbotDefinition, Text } from "./definition.js";
import type { ChatState } from "./memory.js";
import { filledSlots } from "./slots.js";
import type { Turn } from "./turn.js";

/** The args of a conversation. A reference is `owner.name`. */
export class Scope {
  constructor(protected readonly turn: Turn) {}

  /** `_user_input`: the latest message. */
  get message(): string {
    return this.turn.text;
  }

  /** `_bot_reply`: what the bot is about to say. */
  get reply(): string {
    return this.turn.pendingReply;
  }

  get(reference: string): Value {
    return valueOf(reference, this.turn.cast, this.turn.memory.args);
  }

  /** As a reply shows it. An unset arg is empty. */
  text(reference: string): string {
    return asText(this.get(reference) ?? "");
  }

  /** As a prompt shows it. */
  show(reference: string): string {
    return show(this.get(reference) ?? "");
  }

  set(reference: string, value: Value): void {
    const { aliases } = this.turn.cast;
    let cell = reference;
    for (let hops = aliases.size; hops > 0; hops -= 1) cell = aliases.get(cell) ?? cell;
    if (value === null) this.turn.memory.args.delete(cell);
    else this.turn.memory.args.set(cell, value);
    this.turn.facts.proseVerdicts.clear();
  }

  /** @internal */
  fill(text: Text): string {
    return typeof text === "string" ? text : text(this);
  }

  /** @internal */
  valuesOf({ name, args = [] }: Agent): ValueMap {
    return Object.fromEntries(args.map((arg) => [arg, this.get(`${name}.${arg}`)]));
  }

  /** @internal Takes what a model found for an agent's declared args. */
  learn({ name, args = [] }: Agent, data: Value | undefined): void {
    const isSet = (arg: string): boolean => this.get(`${name}.${arg}`) !== null;
    for (const [arg, value] of filledSlots(args, data, this.message, isSet))
      this.set(`${name}.${arg}`, value);
  }
}

/** An arg's value between two turns. */
export function argIn(definition: ChatbotDefinition, state: ChatState | undefined, reference: string): Value {
  return valueOf(reference, new Cast(definition), new Map(state?.args));
}

function valueOf(reference: string, { aliases, defaults }: Cast, args: ReadonlyMap<string, Value>): Value {
  // The count stops a ring of bindings.
  let cell: string | undefined = reference;
  for (let hops = aliases.size + defaults.size; cell !== undefined && hops >= 0; hops -= 1) {
    const value = args.get(cell) ?? null;
    if (value !== null && !aliases.has(cell)) return value;
    cell = aliases.get(cell) ?? defaults.get(cell);
  }
  return null;
}
