/** Reads a request in the format of OpenAI's Chat Completions. */

import type { Context } from "hono";
import * as z from "zod/mini";
import { Problem, readBody } from "../http.js";

const ID = z.string().check(z.minLength(1), z.maxLength(250));
const PART = z.object({ type: z.string(), text: z.optional(z.string()) });
const MESSAGE = z.object({ role: z.string(), content: z.nullish(z.union([z.string(), z.array(PART)])) });
export const COMPLETION = z.object({
  model: z.string(),
  messages: z.array(MESSAGE),
  stream: z.nullish(z.boolean()),
  stream_options: z.nullish(z.object({ include_usage: z.nullish(z.boolean()) })),
  n: z.nullish(z.literal(1)),
  user: z.nullish(z.string()),
  conversation: z.nullish(ID),
  verified_user: z.nullish(ID),
});

/** How front ends ask the chat's own model for a title, tags or suggestions. */
const HOUSEKEEPING = [
  /^### Task:[^]*<chat_history>/,
  /^(?:please )?(?:provide|generate|create|write|give)\b.{0,80}\btitle for (?:the|this) (?:\w+ )?(?:conversation|chat)\b/i,
  /^Analyze this conversation and provide:[^]{0,200}\btitle\b/,
  /^(?:please )?summari[sz]e (?:the|this|our) (?:\w+ )?(?:conversation|chat)\b.{0,80}\btitle\b/i,
];

export type Spoken = { readonly role: "user" | "assistant"; readonly content: string };

export interface Completion extends Omit<z.infer<typeof COMPLETION>, "messages"> {
  readonly message: string;
  /** What came before. A client cannot set the system prompt, or say what a tool returned. */
  readonly history: readonly Spoken[];
}

export async function readCompletion(context: Context): Promise<Completion> {
  const { messages, ...rest } = await readBody(context, COMPLETION);
  const all = messages.map(({ role, content }) => ({ role, content: textIn(content ?? "") }));
  const last = all.at(-1);
  const instructions = all.filter((each) => each === last || each.role === "system");
  // A program would take the quoted messages for new ones, and act on them again.
  if (instructions.some(({ content }) => HOUSEKEEPING.some((pattern) => pattern.test(content.trim()))))
    throw new Problem(400, "a program writes no titles or tags. Give the front end another model for those");
  if (last?.role !== "user" || last.content.trim() === "")
    throw new Problem(400, "the last message must be the user's, and have text");
  const history = all
    .slice(0, -1)
    .filter((each): each is Spoken => /^(user|assistant)$/.test(each.role) && each.content !== "");
  return { ...rest, message: last.content, history };
}

function textIn(content: string | readonly z.infer<typeof PART>[]): string {
  if (typeof content === "string") return content;
  const other = content.find(({ type }) => type !== "text");
  if (other)
    throw new Problem(400, `a message can hold only text, but one has a part of the type ${other.type}`);
  return content.map(({ text }) => text).join("\n");
}
