import type { Label } from "../labels/label.js";
import type { TextPrompt } from "../prompt.js";
import { isSame } from "../values/compare.js";
import { isList, isMap, lookUp, ValueError, type Value, type ValueMap } from "../values/value.js";
import { Registry } from "./registry.js";
import type { Agent, ChatbotDefinition, Text } from "./definition.js";
import type { ChatState } from "./memory.js";
import { filledSlots } from "./slots.js";
import type { Turn } from "./turn.js";

/** What steps and texts can read from the conversation. */
export interface Scope<Args> {
  /** `args.owner.name` reads or sets an arg, through any binding that it has. */
  readonly args: Args;
  /** `_user_input`: the latest message. */
  readonly message: string;
  /** `_bot_reply`: what the bot is about to say. */
  readonly reply: string;
  /** `_verified_user`: whose conversation the host says that it is. */
  readonly user: string | null;
}

/** The args of a conversation. A reference is `owner.name`. */
export class TurnScope implements Scope<never> {
  constructor(
    private readonly turn: Turn,
    /** What is read from it goes to a model or into the transcript. */
    private readonly isShown: boolean = false,
  ) {}

  get args(): never {
    const argsOf = (owner: string): object =>
      new Proxy(
        {},
        {
          get: (_, name: string) => this.get(`${owner}.${name}`),
          set: (_, name: string, value: Value) => (this.set(`${owner}.${name}`, value), true),
        },
      );
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- It has every owner and name, so it fits any `Args`.
    return new Proxy({}, { get: (_, owner: string) => argsOf(owner) }) as never;
  }

  get message(): string {
    return this.turn.text;
  }

  get reply(): string {
    return this.turn.pendingReply;
  }

  get user(): string | null {
    return this.turn.memory.user;
  }

  get(reference: string): Value {
    if (this.isShown) this.turn.labels?.showCells([reference]);
    return valueOf(reference, this.turn.registry, this.turn.memory.args);
  }

  get shown(): TurnScope {
    return new TurnScope(this.turn, true);
  }

  /** The cell that it is read from, if any has a value. */
  holderOf(reference: string): string | undefined {
    return holderOf(reference, this.turn.registry, this.turn.memory.args);
  }

  /** Without a label, the cell keeps the one that it has. A typed list with no items is unset. */
  set(reference: string, given: Value, label?: Label): void {
    const { registry } = this.turn;
    const [cell, type] = [registry.cellOf(reference), registry.typeOf(reference)];
    const isEmpty = given === null || (isList(given) && given.length === 0);
    const value = !type ? given : isEmpty ? null : type.convert(given, reference);
    if (label) this.turn.labels?.set(cell, label);
    this.turn.memory.noteSet(cell, value);
    if (value === null) this.turn.memory.args.delete(cell);
    else this.turn.memory.args.set(cell, value);
    this.turn.progress.proseResults.clear();
  }

  fill<Result extends TextPrompt>(text: Text<never, Result>): Result {
    return typeof text === "function" ? text(this.shown) : text;
  }

  valuesOf({ name, args = [] }: Agent): ValueMap {
    return Object.fromEntries(args.map((arg) => [arg, this.shown.get(`${name}.${arg}`)]));
  }

  /** For a value that an earlier version of the program stored. */
  setIfFits(reference: string, value: Value, label?: Label): void {
    const reading = value === null ? undefined : this.turn.registry.typeOf(reference)?.read(value, null, "");
    this.set(reference, !reading ? value : "value" in reading ? reading.value : null, label);
  }

  /** If the value does not fit the arg's type, the arg stays as it is, and what to tell the user is returned. */
  setFromUser(reference: string, given: Value, label?: Label): string | undefined {
    const name = reference.slice(reference.lastIndexOf(".") + 1);
    const type = this.turn.registry.typeOf(reference);
    const reading = type?.read(given, this.get(reference), name) ?? { value: given };
    if ("reason" in reading) return reading.reason;
    const { memory, registry } = this.turn;
    const isNew = !isSame(this.get(reference), reading.value);
    this.set(reference, reading.value, label);
    if (isNew && reading.value !== null) memory.given.set(registry.cellOf(reference), this.message);
    return undefined;
  }

  /** Stores what a model extracted for an agent's declared args. Returns what to tell the user about values that do not fit. */
  storeExtracted(agent: Agent, data: Value | undefined): string[] {
    return filledSlots(this.turn, agent, data).flatMap(
      ([arg, value]) => this.setFromUser(`${agent.name}.${arg}`, value, this.turn.labels?.dialogue) ?? [],
    );
  }
}

/** A field of a record in an arg. */
export function argField(value: Value, ...path: string[]): Value {
  return path.reduce((owner: Value, name) => (isMap(owner) ? (lookUp(owner, name) ?? null) : null), value);
}

/** For a guard, which must not judge a call by an arg that nothing has set yet. */
export function setArg(value: Value, name: string): Value {
  if (value === null) throw new ValueError(`\`${name}\` is not set`);
  return value;
}

/** An arg's value between two turns. */
export function argIn(definition: ChatbotDefinition, state: ChatState | undefined, reference: string): Value {
  return valueOf(reference, new Registry(definition), new Map(state?.args));
}

function valueOf(reference: string, registry: Registry, args: ReadonlyMap<string, Value>): Value {
  return args.get(holderOf(reference, registry, args) ?? "") ?? null;
}

function holderOf(
  reference: string,
  { aliases, defaults }: Registry,
  args: ReadonlyMap<string, Value>,
): string | undefined {
  // The count stops a cycle of bindings.
  let cell: string | undefined = reference;
  for (let hops = aliases.size + defaults.size; cell !== undefined && hops >= 0; hops -= 1) {
    if ((args.get(cell) ?? null) !== null && !aliases.has(cell)) return cell;
    cell = aliases.get(cell) ?? defaults.get(cell);
  }
  return undefined;
}
