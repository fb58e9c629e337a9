import { hash } from "node:crypto";
import {
  modelsIn,
  obtain,
  storeMessage,
  type Effect,
  type Message,
  type ModelRequest,
  type StoredMessage,
} from "../core/index.js";
import { packValue } from "./values.js";

/** 96 bits, in 16 characters. */
export function shortHash(text: string | Buffer): string {
  return hash("sha256", text, "base64url").slice(0, 16);
}

/** Whether a message is a role and a text, and no more. */
export function isPlain(message: StoredMessage): message is StoredMessage & { content: string } {
  return typeof message.content === "string" && Object.keys(message).length === 2;
}

/** What counts in a request in place of the values of environment variables. */
export interface HashRules {
  forHash(effect: Effect): Effect;
  readonly mark?: (json: string) => string;
}

/** Hashes requests, whatever their position. Each message of a conversation is read once. */
export class RequestHasher {
  private readonly histories = new Map<string, { hash: string; length: number }>();
  private readonly links = new WeakMap<Message, { before: string; after: string }>();
  private readonly tools = new WeakMap<object, string>();

  constructor(private readonly rules?: HashRules) {}

  of(given: Effect): string {
    const effect = this.rules?.forHash(given) ?? given;
    if (effect.kind === "model") return this.ofModel(effect.key, effect.request);
    if (effect.kind === "tool") {
      const { name, arguments: given, files = [] } = effect.request;
      return this.hash([name, packValue(given), ...files]);
    }
    if (!globalThis.SPEXC_NO_CHILDREN && effect.kind === "child")
      return this.hash([effect.kind, packValue(effect.request)]);
    return this.hash([effect.kind, effect.request]);
  }

  private ofModel(key: string, request: ModelRequest): string {
    const {
      messages,
      continues,
      tools,
      toolChoice,
      writtenFor: _,
      readsCodeBlocks: __,
      cache: ___,
      ...settings
    } = request;
    const known = continues && this.histories.get(continues.key);
    const start = known && known.length + 1 === continues.length ? known : { hash: "", length: 0 };
    const history = messages
      .slice(start.length)
      .reduce((before, each) => this.link(before, each), start.hash);
    this.histories.set(key, { hash: history, length: messages.length });
    // Fallbacks are no part of what is asked.
    [settings.model] = modelsIn(settings.model);
    const fields = Object.entries(settings)
      .filter(([, value]) => value !== undefined)
      .toSorted(([a], [b]) => (a < b ? -1 : 1));
    const offered = (toolChoice === "none" ? [] : tools).map((tool) =>
      obtain(this.tools, tool, () => this.hash([tool.name, tool.description, tool.parameters])),
    );
    return this.hash([history, fields, offered]);
  }

  private link(before: string, message: Message): string {
    const known = this.links.get(message);
    if (known?.before === before) return known.after;
    const stored = storeMessage(message);
    const after = this.hash([before, isPlain(stored) ? [stored.role, stored.content] : stored]);
    this.links.set(message, { before, after });
    return after;
  }

  private hash(parts: readonly unknown[]): string {
    const json = JSON.stringify(parts);
    return shortHash(this.rules?.mark?.(json) ?? json);
  }
}
