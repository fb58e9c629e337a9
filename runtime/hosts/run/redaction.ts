import {
  obtain,
  systemMessage,
  textOf,
  userMessage,
  varying,
  type Effect,
  type Message,
  type ToolRequest,
  type Value,
  type ValueMap,
} from "../../core/index.js";
import { secretsIn } from "../../journal/credentials.js";
import { isInToolLoop, type Draft } from "../../journal/entries.js";
import type { HashRules } from "../../journal/hash.js";
import { reference, withoutDigests } from "../../journal/references.js";
import { mapLeaves, mapTexts, Search } from "../../journal/search.js";
import type { Secrets } from "../../journal/secrets.js";
import type { Variables } from "./variables.js";

/** A shorter value counts only as a word of its own, and is left in messages. */
const SHORT = 4;
/** A credential that is shorter could be in a prompt by chance. */
const SHORT_CREDENTIAL = 12;

/**
 * Keeps what a program has read from the environment out of its journal and its hashes. It changes only text that the
 * program made and a resumed run makes again, so nothing that it takes out is ever put back.
 */
export class Redaction implements HashRules {
  private search = new Search([], () => false);
  private searched = 0;
  private readonly shown = new WeakMap<Message, Message>();

  constructor(
    readonly variables: Variables,
    private readonly secrets: Secrets,
    /** For a run that spexc 0.1.0 began, or a replay of one, which must keep to its hashes. */
    readonly mark?: (json: string) => string,
  ) {}

  /** The effect as a model or a person is to get it. A variable that is in its prompt becomes public. */
  outgoing(effect: Effect): Effect {
    switch (effect.kind) {
      case "model": {
        const { model, temperature, messages } = effect.request;
        this.publishIn(`${model} ${temperature ?? ""}`);
        const shown = messages.map((message) => obtain(this.shown, message, () => this.show(message)));
        return { ...effect, request: { ...effect.request, messages: shown } };
      }
      case "input":
        this.publishIn(effect.request.prompt);
        return { ...effect, request: withoutDigests(effect.request) };
      case "failure":
        return { ...effect, request: { ...effect.request, message: this.inMessage(effect.request.message) } };
      case "tool":
      case "toolbox":
      case "wait":
      case "now":
      case "child":
        return effect;
    }
  }

  forHash(effect: Effect): Effect {
    if (this.mark) return effect;
    // A reply that was paid for is still valid if the server's address or options have changed since.
    const asBegun = effect.kind === "model";
    const fingerprinted = <T extends Value>(value: T): T =>
      this.replace(value, (name, part) => this.variables.fingerprintOf(name, asBegun) + part);
    if (effect.kind === "model") return { ...effect, request: withSettings(effect.request, fingerprinted) };
    return withOwnArguments(effect, fingerprinted);
  }

  forTrace(effect: Effect): Effect {
    return withOwnArguments(effect, (given) => this.hide(given));
  }

  forJournal(draft: Draft): Draft {
    const hidden = <T extends Value>(value: T): T => this.hide(value);
    if (draft.kind === "model") return { ...draft, request: withSettings(draft.request, hidden) };
    if (!globalThis.SPEXC_NO_TOOLS && draft.kind === "tool")
      return { ...draft, request: withChanged(draft.request, isInToolLoop(draft), hidden) };
    if (draft.kind === "question" && draft.about !== "input")
      return { ...draft, prompt: hidden(withoutDigests(draft.prompt)) };
    if (draft.kind !== "end" || draft.message === undefined) return draft;
    return { ...draft, message: this.inRecordedMessage(draft.message) };
  }

  /** Replaces each value that the program has read with its `${NAME}`. */
  hide<T extends Value>(value: T): T {
    return this.replace(value, (name) => reference(name));
  }

  /** A run's result is read back, so it loses only the secrets that the program read. */
  inResult<T extends Value>(result: T): T {
    const { read } = this.variables;
    const names = [...read.keys()].filter((name) => !this.variables.isPublic(name) && this.secrets.has(name));
    if (names.length === 0) return result;
    const secrets = this.secrets.only(names);
    return mapTexts(result, (text) => secrets.mask(text));
  }

  /** An error or a warning may quote an argument. */
  inMessage(message: string): string {
    return this.secrets.mask(withoutDigests(message));
  }

  /** A message that is stored also loses the values that the journal does not hold. */
  inRecordedMessage(message: string): string {
    return this.replace(this.inMessage(message), (name, _, found) =>
      found.length < SHORT || this.variables.isPublic(name) ? found : reference(name),
    );
  }

  private show(message: Message): Message {
    if (message.role === "assistant") return message;
    const whole = textOf(message);
    if (message.role !== "tool") this.publishIn(whole);
    const text = withoutDigests(whole);
    if (text === whole) return message;
    if (message.role === "tool") return { ...message, text };
    if (message.role === "system") return systemMessage(varying(text));
    return userMessage(...message.parts.filter(({ kind }) => kind !== "text"), varying(text));
  }

  private publishIn(prompt: string): void {
    const { variables, secrets } = this;
    for (const [name, value] of variables.read) {
      if (variables.isPublic(name) || !prompt.includes(value)) continue;
      const isChance = secrets.isCredential(name)
        ? value.length < SHORT_CREDENTIAL
        : value.length < SHORT && !prompt.split(/[^\p{L}\d.]+|\.(?!\d)/u).includes(value);
      if (!isChance) variables.publish(name);
    }
  }

  /** `part` is empty for a whole value, and tells its parts apart otherwise. */
  private replace<T extends Value>(
    value: T,
    replacement: (name: string, part: string, found: string) => string,
  ): T {
    const { read } = this.variables;
    if (read.size === 0) return value;
    if (this.searched !== read.size) {
      const texts = [...read].flatMap(([name, whole]) =>
        partsOf(name, whole).map((text, index) => [`${name} ${index || ""}`, text] as const),
      );
      this.search = new Search(texts, (text) => text.length < SHORT);
      this.searched = read.size;
    }
    return mapLeaves(value, (leaf) => {
      const text = String(leaf);
      const changed = this.search.replace(text, (label, found) => {
        const [name = "", part = ""] = label.split(" ");
        return typeof leaf === "number" && found !== text ? found : replacement(name, part, found);
      });
      return changed === text ? leaf : changed;
    });
  }
}

function withOwnArguments(effect: Effect, change: (given: ValueMap) => ValueMap): Effect {
  if (!globalThis.SPEXC_NO_CHILDREN && effect.kind === "child")
    return { ...effect, request: { ...effect.request, input: change(effect.request.input) } };
  if (globalThis.SPEXC_NO_TOOLS || effect.kind !== "tool") return effect;
  return { ...effect, request: withChanged(effect.request, effect.step.kind !== "tool", change) };
}

/** The arguments that a model chose are the model's words, and stay. */
function withChanged(
  request: ToolRequest,
  isOfModel: boolean,
  change: (given: ValueMap) => ValueMap,
): ToolRequest {
  const { arguments: given, bound } = request;
  if (!isOfModel) return { ...request, arguments: change(given) };
  const own = bound && Object.fromEntries(bound.map((name) => [name, given[name] ?? null]));
  return own ? { ...request, arguments: { ...given, ...change(own) } } : request;
}

function withSettings(
  request: Effect<"model">["request"],
  change: <T extends Value>(value: T) => T,
): Effect<"model">["request"] {
  const { fields, apiBase } = request;
  return { ...request, fields: change(fields), ...(apiBase && { apiBase: change(apiBase) }) };
}

/** The value, then what a program may take out of it: the items of a list or a map, and a URL's password. */
function partsOf(name: string, value: string): string[] {
  const items = /^\s*[[{]/.test(value) ? value.matchAll(/(["'])((?:(?!\1)[^\\]|\\.)*)\1(\s*:)?/g) : [];
  const quoted = [...items].flatMap(([, , text = "", colon]) => (colon ? [] : text));
  const parts = [value.trim(), ...quoted, ...secretsIn(name, value, false)];
  return [...new Set([value, ...parts.filter((part) => part.length >= SHORT)])];
}
