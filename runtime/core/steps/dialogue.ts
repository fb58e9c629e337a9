import { DEFAULTS } from "../config.js";
import type { Conversation } from "../conversation.js";
import { perform, type StepContext } from "../frame.js";
import type { ModelRequest, ToolSpec } from "../host.js";
import type { AssistantMessage, Message } from "../messages.js";
import { isMap, type ValueMap } from "../values/value.js";
import { REMINDERS } from "./reminders.js";

/** Request fields that the runtime owns, whatever `model_kwargs` says. */
const RESERVED_FIELDS = new Set([
  "model",
  "messages",
  "tools",
  "tool_choice",
  "timeout",
  "api_base",
  "stream",
  "temperature",
]);
const CHARACTERS_PER_TOKEN = 4;

/** One step's requests to a model. */
export class Dialogue {
  turn = 0;
  outputTokens = 0;
  private readonly settings: Pick<ModelRequest, "model" | "apiBase" | "temperature" | "fields">;

  constructor(
    readonly context: StepContext,
    readonly conversation: Conversation,
    stepModel: string | undefined,
  ) {
    const { config, shared } = context.frame;
    const kwargs = config.modelKwargs ?? {};
    const temperature =
      config.temperature ??
      kwargs["temperature"] ??
      (isMap(kwargs["thinking"]) && kwargs["thinking"]["temperature"]);
    this.settings = {
      model: shared.host.overrides.model ?? stepModel ?? config.model ?? DEFAULTS.model,
      apiBase: config.apiBase,
      temperature: typeof temperature === "number" ? temperature : undefined,
      fields: Object.fromEntries(Object.entries(kwargs).filter(([name]) => !RESERVED_FIELDS.has(name))),
    };
  }

  /** Sends the conversation and adds the reply to it. A `hint` goes with this request alone. */
  async ask({
    tools = [],
    format,
    hint,
  }: {
    tools?: readonly ToolSpec[];
    format?: ValueMap;
    hint?: string;
  }): Promise<AssistantMessage> {
    this.turn += 1;
    const hints: Message[] = hint === undefined ? [] : [{ role: "user", content: hint }];
    let reply = await this.send(`${this.turn}`, hints, tools, format);
    if (tools.length === 0 && reply.tool_calls?.length) {
      // A server that breaks the protocol this way gets one more chance, as it would after a network error.
      const refusals = reply.tool_calls.map(({ id }): Message => ({
        role: "tool",
        tool_call_id: id,
        content: REMINDERS.noTools,
      }));
      hints.push(reply, ...refusals);
      reply = await this.send(`${this.turn}.again`, hints, tools, format);
      if (reply.tool_calls?.length)
        throw new Error("the model keeps calling tools, although none is offered");
    }
    this.conversation.add(reply);
    if (hints.length === 0) {
      this.conversation.continues = {
        key: `${this.context.step.id}#${this.turn}`,
        length: this.conversation.messages.length,
      };
    }
    return reply;
  }

  /** Whether the history has reached the share of the model's window at which a step must finish. */
  isNearlyFull(): boolean {
    const { config, shared } = this.context.frame;
    const characters = this.conversation.messages.reduce((total, message) => total + sizeOf(message), 0);
    const room =
      shared.host.contextWindow(this.settings.model) * (config.contextThreshold ?? DEFAULTS.contextThreshold);
    return characters / CHARACTERS_PER_TOKEN >= room;
  }

  private async send(
    turn: string,
    hints: Message[],
    tools: readonly ToolSpec[],
    format: ValueMap | undefined,
  ): Promise<AssistantMessage> {
    const { messages, continues } = this.conversation;
    const request = { ...this.settings, messages: [...messages, ...hints], continues, tools, format };
    const { message, usage } = await perform(this.context, "model", turn, request);
    this.outputTokens += usage?.outputTokens ?? sizeOf(message) / CHARACTERS_PER_TOKEN;
    return message;
  }
}

function sizeOf(message: Message): number {
  const calls = message.role === "assistant" ? (message.tool_calls ?? []) : [];
  const text = typeof message.content === "string" ? message.content.length : 0;
  return calls.reduce((total, call) => total + call.function.arguments.length, text);
}
