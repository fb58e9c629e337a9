import {
  asMap,
  assistantMessage,
  hasFiles,
  loadMessage,
  loadReply,
  mapIn,
  obtain,
  storeMessage,
  storeReply,
  textOf,
  userMessage,
  varying,
  type AssistantMessage,
  type Message,
  type ModelReply,
  type ModelRequest,
  type StoredMessage,
  type StoredReply,
  type ToolResult,
  type ToolSpec,
  type Value,
  type ValueMap,
} from "../core/index.js";
import { keyOf, type Draft, type Entry, type Recorded, type Setup, type Subject } from "./entries.js";
import { isPlain } from "./hash.js";
import { Parts, type Span } from "./parts.js";
import { quote, unquote, type Quoting } from "./quotes.js";
import { packValue, unpackValue, withValue } from "./values.js";

type DraftOf<K> = Extract<Draft, { kind: K }>;
type Settings = Omit<ModelRequest, "messages" | "continues" | "tools">;
/** A bare text is a user's message. */
type CompactMessage = string | StoredMessage | Quoting;

type StoredModel = Omit<Recorded<"model">, "request" | "result"> & {
  /** The line whose request and reply this request starts with. */
  after?: number;
  messages: (CompactMessage | Span)[];
  settings: (Settings | Span)[];
  tools?: (ToolSpec | Span)[];
  /** A bare text is a reply that holds nothing else. */
  result: string | StoredReply;
} & Omit<ModelReply, "message">;

/** One line, as JSON holds it. */
export type Stored = { at: number } & (
  | Exclude<Draft, { kind: "session" | "model" | "tool" | "toolbox" | "failure" | "end" }>
  | Omit<DraftOf<"failure">, "request">
  | (Omit<DraftOf<"session">, "setup"> & { setup: Partial<Setup> })
  | StoredModel
  | (Omit<DraftOf<"tool">, "request"> & { tool: string; arguments?: Value })
  | (Omit<DraftOf<"toolbox">, "result"> & { result: (ToolSpec | Span)[] })
  | (DraftOf<"end"> & { resultIn?: number })
);

/** A request and its reply. The messages are those that follow `earlier`'s. */
interface Exchange {
  readonly line: number;
  readonly length: number;
  readonly reply: AssistantMessage;
  readonly earlier?: Exchange;
  readonly messages?: readonly Message[];
}

/** Turns entries into lines and back. A line points to what earlier lines hold, so they must pass through in order. */
export class Codec {
  private readonly messages = new Parts<Message, CompactMessage>((message) => {
    const stored = storeMessage(message);
    return isPlain(stored) ? stored.role + stored.content : JSON.stringify(stored);
  });
  private readonly settings = new Parts<Settings, Settings>(JSON.stringify);
  private readonly toolTexts = new WeakMap<ToolSpec, string>();
  private readonly tools = new Parts<ToolSpec, ToolSpec>((tool) =>
    obtain(this.toolTexts, tool, () => JSON.stringify(tool)),
  );
  private readonly exchanges = new Map<string | number, Exchange>();
  private readonly toolResults = new Map<number, ToolResult>();
  /** The results that each step's next request may quote. */
  private readonly quotable = new Map<string, Map<number, ToolResult>>();
  private setup: Partial<Setup> = {};

  encode(draft: Draft, line: number, at: number): Stored {
    switch (draft.kind) {
      case "session": {
        const setup = { ...draft.setup, inputs: asMap(packValue(draft.setup.inputs)) };
        const before = new Map(Object.entries(this.setup));
        const changes = Object.entries(setup).filter(([name, value]) => !isSame(value, before.get(name)));
        this.setup = setup;
        return { ...draft, setup: Object.fromEntries(changes), at };
      }
      case "model":
        return { ...this.encodeModel(draft, line), at };
      case "tool": {
        const { request, result, ...rest } = draft;
        const given = packValue(request.arguments);
        const called = this.argumentsCalled(draft);
        this.noteResult(draft.step, line, result);
        return {
          ...rest,
          tool: request.name,
          arguments: called && isSame(packValue(called), given) ? undefined : given,
          result: withValue(result, packValue),
          at,
        };
      }
      case "toolbox":
        return { ...draft, result: this.tools.store(draft.result, itself), at };
      case "move":
        this.forgetKeys();
        return { ...draft, at };
      case "child":
        return { ...draft, ...(!globalThis.SPEXC_NO_CHILDREN && { result: packValue(draft.result) }), at };
      case "failure": {
        const { request: _, ...rest } = draft;
        return { ...rest, at };
      }
      case "end": {
        const { result, ...rest } = draft;
        const resultIn =
          typeof result === "string" ? this.messages.numberOf(assistantMessage(result)) : undefined;
        if (resultIn !== undefined) return { ...rest, resultIn, at };
        return { ...rest, result: result === undefined ? undefined : packValue(result), at };
      }
      case "env":
      case "window":
      case "batch":
      case "call":
      case "input":
      case "wait":
      case "waiting":
      case "now":
      case "fork":
      case "begin":
      case "inherited":
      case "question":
      case "answer":
      case "files":
      case "withdrawal":
      case "warning":
        return { ...draft, at };
    }
  }

  decode(stored: Stored, line: number): Entry {
    switch (stored.kind) {
      case "session": {
        this.setup = { ...this.setup, ...stored.setup };
        const inputs = asMap(unpackValue(this.setup.inputs ?? {}));
        const setup = {
          workflow: "",
          runId: "",
          program: "",
          overrides: {},
          budget: {},
          ...this.setup,
          inputs,
        };
        return { kind: "session", date: stored.date, setup, line, at: stored.at };
      }
      case "model":
        return this.decodeModel(stored, line);
      case "tool": {
        const { tool: name, arguments: written, ...rest } = stored;
        const given = written === undefined ? this.argumentsCalled(stored) : asMap(unpackValue(written));
        const result = withValue(stored.result, unpackValue);
        this.noteResult(stored.step, line, result);
        return { ...rest, request: { name, arguments: given ?? {} }, result, line };
      }
      case "toolbox":
        return { ...stored, result: this.tools.load(stored.result, itself), line };
      case "move":
        this.forgetKeys();
        return { ...stored, line };
      case "child":
        return {
          ...stored,
          ...(!globalThis.SPEXC_NO_CHILDREN && { result: unpackValue(stored.result) }),
          line,
        };
      case "failure":
        return { ...stored, request: { message: stored.result }, line };
      case "end": {
        const { result, resultIn, ...rest } = stored;
        const reply = resultIn === undefined ? undefined : textOf(this.messages.at(resultIn));
        return { ...rest, result: reply ?? (result && unpackValue(result)), line };
      }
      case "env":
      case "window":
      case "batch":
      case "call":
      case "input":
      case "wait":
      case "waiting":
      case "now":
      case "fork":
      case "begin":
      case "inherited":
      case "question":
      case "answer":
      case "files":
      case "withdrawal":
      case "warning":
        return { ...stored, line };
    }
  }

  private encodeModel({ request, result, ...rest }: Recorded<"model">, line: number): StoredModel {
    const { messages, continues, tools, cache: _, ...settings } = request;
    const { message: reply, ...extras } = result;
    const storedReply = storeReply(reply);
    const known = continues && this.exchanges.get(continues.key);
    const earlier = known?.length === continues?.length ? known : undefined;
    const stored = {
      ...rest,
      after: earlier?.line,
      messages: this.messages.store(messages.slice(earlier?.length), (each) => this.compact(rest.step, each)),
      settings: this.settings.store([settings], itself),
      tools: tools.length > 0 ? this.tools.store(tools, itself) : undefined,
      result: isPlain(storedReply) ? storedReply.content : storedReply,
      ...extras,
    };
    this.noteExchange(rest, { line, length: messages.length + 1, reply });
    return stored;
  }

  private decodeModel(stored: StoredModel & { at: number }, line: number): Entry {
    const { kind, step, turn, hash, data, name, ms, reused, at, ...rest } = stored;
    const { after, messages: added, settings: setting, tools: offered = [], result, ...extras } = rest;
    const earlier = after === undefined ? undefined : this.exchanges.get(after);
    const messages = this.messages.load(added, (each) => this.expand(each));
    const [settings = { model: "", fields: {} }] = this.settings.load(setting, itself);
    const tools = this.tools.load(offered, itself);
    const reply = typeof result === "string" ? assistantMessage(result) : loadReply(result);
    const exchange = { line, length: (earlier?.length ?? 0) + messages.length + 1, reply, earlier, messages };
    this.noteExchange(stored, exchange);
    return {
      kind,
      step,
      turn,
      hash,
      data,
      name,
      ms,
      reused,
      // Built on demand, since storing every request of a long conversation would take quadratic memory.
      get request() {
        return { ...settings, tools, messages: historyOf(exchange).slice(0, -1) };
      },
      result: { message: reply, ...extras },
      line,
      at,
    };
  }

  private noteExchange(subject: Subject, exchange: Exchange): void {
    this.messages.add(exchange.reply);
    this.exchanges.set(keyOf(subject), exchange).set(exchange.line, exchange);
    this.quotable.delete(subject.step);
  }

  /** After a move, a key may name another step. */
  private forgetKeys(): void {
    for (const key of this.exchanges.keys()) if (typeof key === "string") this.exchanges.delete(key);
  }

  private noteResult(step: string, line: number, result: ToolResult): void {
    this.toolResults.set(line, result);
    this.quotable.set(step, (this.quotable.get(step) ?? new Map()).set(line, result));
  }

  /** The arguments in the reply that asked for this call. A turn such as `2.3` is the third call of the second reply. */
  private argumentsCalled({ step, turn }: Subject): ValueMap | undefined {
    const [asked = "", position] = turn.split(".");
    const call = this.exchanges.get(keyOf({ step, turn: asked }))?.reply.calls[Number(position) - 1];
    return call && mapIn(call.arguments);
  }

  private compact(step: string, message: Message): CompactMessage {
    for (const [line, result] of this.quotable.get(step) ?? []) {
      const quoting = !globalThis.SPEXC_NO_TOOLS && quote(message, line, result);
      if (quoting) return quoting;
    }
    return message.role === "user" && !hasFiles(message) ? textOf(message) : storeMessage(message);
  }

  private expand(stored: CompactMessage): Message {
    if (typeof stored === "string") return userMessage(varying(stored));
    return "role" in stored
      ? loadMessage(stored)
      : unquote(stored, this.toolResults.get(stored.quote) ?? { value: null });
  }
}

function historyOf(last: Exchange): Message[] {
  const chain: Exchange[] = [];
  for (let each: Exchange | undefined = last; each; each = each.earlier) chain.push(each);
  return chain.toReversed().flatMap(({ messages = [], reply }) => [...messages, reply]);
}

function isSame(left: unknown, right: unknown): boolean {
  return JSON.stringify(left) === JSON.stringify(right);
}

function itself<T>(value: T): T {
  return value;
}
