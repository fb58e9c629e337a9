/** Reads what the AI SDK's `useChat` posts. All of it is the client's word. */

import * as z from "zod/mini";

const PART = z.object({
  type: z.string(),
  text: z.optional(z.string()),
  state: z.optional(z.string()),
  toolCallId: z.optional(z.string()),
  approval: z.optional(z.object({ id: z.string(), approved: z.optional(z.boolean()) })),
});
const MESSAGE = z.object({ id: z.string(), role: z.string(), parts: z.array(PART) });
const BODY = z.object({ id: z.string(), messages: z.array(MESSAGE) });

export interface UiChat {
  /** Of the chat and of its latest user message. */
  readonly ids: readonly string[];
  readonly message: string;
  readonly history: { role: string; content: string }[];
  /** The state of each tool call that the client shows in the reply to that message. */
  readonly calls: ReadonlyMap<string | undefined, string | undefined>;
  /** By the approval's id. */
  readonly approvals: ReadonlyMap<string, boolean | undefined>;
}

/** Returns what is wrong with the body, if it cannot be used. */
export function readUiChat(body: unknown): UiChat | string {
  const { data } = BODY.safeParse(body);
  if (!data) return "the body must be JSON with the `id` and the `messages` of a chat";
  const { id, messages } = data;
  const index = messages.findLastIndex(({ role }) => role === "user");
  const last = messages[index];
  if (!last || textOf(last).trim() === "") return "the user's last message has no text";
  if (last.parts.some(({ type }) => type === "file")) return "a message can hold only text";
  const parts = messages.slice(index + 1).flatMap((each) => each.parts);
  return {
    ids: [id, last.id],
    message: textOf(last),
    history: messages
      .slice(0, index)
      .map((each) => ({ role: each.role, content: textOf(each) }))
      .filter(({ role, content }) => /^(user|assistant)$/.test(role) && content !== ""),
    calls: new Map(parts.map(({ toolCallId, state }) => [toolCallId, state])),
    approvals: new Map(parts.flatMap(({ approval }) => (approval ? [[approval.id, approval.approved]] : []))),
  };
}

function textOf({ parts }: z.infer<typeof MESSAGE>): string {
  return parts.flatMap(({ type, text = "" }) => (type === "text" ? text : [])).join("\n");
}
