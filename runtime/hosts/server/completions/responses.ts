/** Writes answers and errors in the format of OpenAI's Chat Completions. */

import { randomUUID } from "node:crypto";
import type { Context } from "hono";
import { streamSSE } from "hono/streaming";
import type { Spend } from "../../../journal/history.js";
import { HEARTBEAT_MS } from "../../streaming/heartbeat.js";
import { BROKEN_STREAM, SentText } from "../../streaming/sent-text.js";
import type { Problem } from "../http.js";
import { Unanswered, type Answer } from "./answer.js";
import type { Completion } from "./request.js";

export type Produce = (sent: SentText) => Promise<Answer>;

export function errorOf({ status, message }: Problem): object {
  const type = status >= 500 ? "server_error" : "invalid_request_error";
  return { error: { message, type, param: null, code: status === 401 ? "invalid_api_key" : null } };
}

export async function sendWhole(context: Context, request: Completion, produce: Produce): Promise<Response> {
  const { text, spend } = await produce(new SentText(() => {}));
  const message = { role: "assistant", content: text, refusal: null };
  return context.json({
    ...headOf("chat.completion", request),
    choices: [{ index: 0, message, logprobs: null, finish_reason: "stop" }],
    usage: usageOf(spend),
  });
}

/** The stream begins with its first text, or after a while without any, so that an early failure has a status. */
export async function sendStream(
  context: Context,
  request: Completion,
  produce: Produce,
  asProblem: (error: unknown) => Problem,
): Promise<Response> {
  const head = headOf("chat.completion.chunk", request);
  const chunkOf = (delta: object, finish_reason: "stop" | null = null): object => ({
    ...head,
    choices: [{ index: 0, delta, logprobs: null, finish_reason }],
  });
  const early = [chunkOf({ role: "assistant", content: "" })];
  let begin: () => void;
  const begun = new Promise<void>((resolve) => (begin = resolve));
  const timer = setTimeout(() => begin(), HEARTBEAT_MS);
  let write = (chunk: object): void => void (early.push(chunk), begin());
  const sent = new SentText((content) => write(chunkOf({ content })));
  const answer = produce(sent);
  await Promise.race([answer, begun]).finally(() => clearTimeout(timer));

  context.header("X-Accel-Buffering", "no");
  return streamSSE(context, async (stream) => {
    let written: Promise<unknown> = Promise.resolve();
    const queue = (text: string): void => void (written = written.then(() => stream.write(`${text}\n\n`)));
    write = (chunk) => queue(`data: ${JSON.stringify(chunk)}`);
    early.forEach(write);
    const heartbeat = setInterval(queue, HEARTBEAT_MS, ":");
    try {
      const { text, spend } = await answer;
      if (!sent.growTo(text)) throw new Unanswered(500, BROKEN_STREAM);
      write(chunkOf({}, "stop"));
      if (request.stream_options?.include_usage) write({ ...head, choices: [], usage: usageOf(spend) });
    } catch (error) {
      write(errorOf(asProblem(error)));
    }
    clearInterval(heartbeat);
    queue("data: [DONE]");
    await written;
  });
}

function headOf(object: string, { model }: Completion): object {
  return { id: `chatcmpl-${randomUUID()}`, object, created: Math.floor(Date.now() / 1000), model };
}

function usageOf({ inputTokens, outputTokens }: Spend): object {
  return {
    prompt_tokens: inputTokens,
    completion_tokens: outputTokens,
    total_tokens: inputTokens + outputTokens,
  };
}
