/** Messages have the shape of Chat Completions, whichever protocol carries them. */
export type Message = SystemMessage | UserMessage | AssistantMessage | ToolMessage;

export interface SystemMessage {
  role: "system";
  content: string;
}

export interface UserMessage {
  role: "user";
  content: string | readonly ContentPart[];
}

export type ContentPart = { type: "text"; text: string } | { type: "image_url"; image_url: { url: string } };

/** Kept whole, with any field that the provider added: some reject a history that lacks them. */
export interface AssistantMessage {
  role: "assistant";
  content: string | null;
  tool_calls?: readonly ToolCall[];
}

export interface ToolCall {
  id: string;
  type: "function";
  function: { name: string; arguments: string };
}

export interface ToolMessage {
  role: "tool";
  tool_call_id: string;
  content: string;
}
