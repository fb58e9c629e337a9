import { hasFiles, textOf, type AssistantMessage, type Message, type Part } from "../core/index.js";
import { ChatReader } from "./chat-reader.js";
import { originOf, type Protocol } from "./protocol.js";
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
      messages: messages.map((message) => encodeMessage(message, route)),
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

function encodeMessage(message: Message, route: Route): object {
  if (message.role === "assistant") return encodeReply(message, route);
  if (message.role === "tool") return { role: "tool", tool_call_id: message.callId, content: message.text };
  return { role: message.role, content: hasFiles(message) ? message.parts.map(encodePart) : textOf(message) };
}

function encodePart(part: Part): object {
  return part.kind === "text"
    ? { type: "text", text: part.text }
    : { type: "image_url", image_url: { url: part.url } };
}

/** Provider data goes back only to the model that gave it. */
function encodeReply({ text, calls, origin, providerData }: AssistantMessage, route: Route): object {
  const isOwn = origin === originOf(route);
  const reply = { ...(isOwn && providerData), role: "assistant", content: text || null };
  if (calls.length === 0) return reply;
  const { standIns } = route.provider;
  const encoded = calls.map((call, index) => ({
    ...(index === 0 && standIns?.call),
    ...(isOwn && call.providerData),
    id: call.id,
    type: "function",
    function: { name: call.name, arguments: call.arguments },
  }));
  return { ...standIns?.message, ...reply, tool_calls: encoded };
}
