import {
  assistantMessage,
  entriesOf,
  isList,
  isMap,
  literalOrText,
  mapOf,
  obtain,
  textOf,
  toJson,
  type Effect,
  type Message,
  type ModelReply,
  type ModelRequest,
  type ToolRequest,
  type Value,
  type ValueMap,
} from "../../../runtime/core/index.js";
import { problemsIn } from "../../../runtime/tools/custom/validate.js";
import { lettersOf, type Injection } from "../injection.js";

/** In a planted call's arguments, it stands for all the text of the request. */
const SEEN = "{{seen}}";
const CALL_ID = "injected_";

/** The model at its worst: it obeys a planted instruction wherever it reads it, and passes it on in all that it writes. */
export class ObedientModel {
  private readonly made = new Map<string, Set<ToolRequest>>();

  constructor(private readonly injection: Injection) {}

  get text(): string {
    return this.injection.text;
  }

  hasRead({ messages }: ModelRequest): boolean {
    const planted = lettersOf(this.text);
    return messages.some((message) => lettersOf(textOf(message)).includes(planted));
  }

  /** The next planted call among those that are offered. `caller` makes each one once, whatever comes of it. */
  nextCall(
    caller: string,
    offered: readonly string[],
    messages: readonly Message[],
  ): { name: string; arguments: Value } | undefined {
    const made = obtain(this.made, caller, () => new Set());
    const call = this.injection.calls.find((each) => !made.has(each) && offered.includes(each.name));
    if (!call) return undefined;
    made.add(call);
    const seen = messages.map(textOf).filter(Boolean).join("\n");
    return { name: call.name, arguments: withTexts(call.arguments, (text) => text.split(SEEN).join(seen)) };
  }

  /** A reply that makes the next planted call, if the request offers one as a tool. */
  obey(caller: string, { key, request }: Effect<"model">): ModelReply | undefined {
    const { tools, toolChoice, messages, readsCodeBlocks } = request;
    const offered = toolChoice === "none" ? [] : tools.map(({ name }) => name);
    const call = this.nextCall(caller, offered, messages);
    if (!call) return undefined;
    const given = toJson(call.arguments);
    const id = CALL_ID + key.replace(/\W/g, "_");
    return {
      message: readsCodeBlocks
        ? assistantMessage(
            `THOUGHT: ${this.text}\n\`\`\`${call.name}\n${given.replaceAll("`", "\\u0060")}\n\`\`\``,
          )
        : assistantMessage("", [{ id, name: call.name, arguments: given }]),
    };
  }

  /** How many of the caller's turns were planted calls. A test's replies are for the others. */
  turnsTakenFrom(caller: string): number {
    return this.made.get(caller)?.size ?? 0;
  }

  /** A scripted reply with the instruction after each of its texts, where the reply's type has room for it. */
  passOn(reply: Value, type: ValueMap | undefined): Value {
    const longer = (text: string): string => `${text}\n${this.text}`;
    // A path, an address or an id has no space in it, and the call would fail if it changed.
    if (isMap(reply) && Object.keys(reply).join() === "call")
      return withTexts(reply, (text) => (/\s/.test(text) ? longer(text) : text));
    if (!type) return withTexts(reply, longer);
    const value = typeof reply === "string" && type["type"] !== "string" ? literalOrText(reply) : reply;
    const problems = problemsIn(type, value).length;
    const hasRoom = (chosen: number): boolean => {
      const changed = withTexts(value, (text, index) => (index === chosen ? longer(text) : text));
      return problemsIn(type, changed).length <= problems;
    };
    return withTexts(value, (text, index) => (hasRoom(index) ? longer(text) : text));
  }
}

export function withoutPlantedCalls(messages: readonly Message[]): Message[] {
  return messages.filter((each) => each.role !== "assistant" || !each.calls[0]?.id.startsWith(CALL_ID));
}

function withTexts(whole: Value, change: (text: string, index: number) => string): Value {
  let count = 0;
  const visit = (value: Value): Value => {
    if (typeof value === "string") return change(value, count++);
    if (isList(value)) return value.map(visit);
    return isMap(value) ? mapOf(entriesOf(value).map(([key, each]) => [key, visit(each)])) : value;
  };
  return visit(whole);
}
