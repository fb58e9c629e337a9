import type { Message, ToolCall } from "../core/index.js";
import { ChatReader } from "./chat-reader.js";
import { originOf, type KeptReply, type Protocol } from "./protocol.js";
import type { Route } from "./route.js";
import { offeredSchema } from "./tool-schema.js";

/** Chat Completions, which nearly every server speaks. */
export const CHAT: Protocol = {
  path: "chat/completions",
  reader: (onText) => new ChatReader(onText),
  body({ messages, tools, temperature, fields, cap, format }, route) {
    const { tokenCap, stream, streamUsage } = route.quirks;
    const { type, ...schema } = format ?? {};
    return {
      ...fields,
      model: route.name,
      messages: messages.map((message) =>
        message.role === "assistant" ? replyFor(route, message) : message,
      ),
      temperature,
      [tokenCap]: cap,
      ...(stream && { stream }),
      ...(stream && streamUsage && { stream_options: { include_usage: true } }),
      ...(format && { response_format: type === "json_schema" ? { type, json_schema: schema } : { type } }),
      ...(tools.length > 0 && {
        tool_choice: "auto",
        tools: tools.map(({ name, description, parameters }) => ({
          type: "function",
          function: { name, description, parameters: offeredSchema(parameters), strict: false },
        })),
      }),
    };
  },
};

/** An earlier reply goes back whole to the model that gave it, and to any other with the standard fields alone. */
function replyFor(route: Route, { from, ...whole }: KeptReply): Message {
  const { role, content, tool_calls: calls } = whole;
  const reply =
    from === undefined || from === originOf(route)
      ? whole
      : { role, content, tool_calls: calls?.map(standard) };
  const { standIns } = route.provider;
  const [first, ...others] = reply.tool_calls ?? [];
  if (!first || !standIns) return reply;
  return { ...standIns.message, ...reply, tool_calls: [{ ...standIns.call, ...first }, ...others] };
}

function standard({ id, type, function: { name, arguments: given } }: ToolCall): ToolCall {
  return { id, type, function: { name, arguments: given } };
}
