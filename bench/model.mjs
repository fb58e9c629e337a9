// The one model server that every contender talks to. A reply depends on the request alone, so results can be checked.

import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { lookUp } from "./peers/job.mjs";

export const REPLY_LENGTH = 1000;

export function replyTo(prompt) {
  return (
    `Reply ${createHash("md5").update(prompt).digest("hex")} `.padEnd(REPLY_LENGTH - 1, "lorem ipsum ") + "."
  );
}

/** `state` sets a delay, or a call at which to stop answering, and counts the calls. `answer` returns a request's message. */
export async function startModel(answer = async ({ messages }) => messageFor(messages)) {
  const state = { calls: 0, delayMs: 0, stopAt: Infinity, onStop() {} };
  const serve = async (request, response) => {
    const body = await json(request);
    state.calls += 1;
    if (state.calls > state.stopAt) return state.onStop();
    if (state.delayMs > 0) await sleep(state.delayMs);
    send(response, body, await answer(body));
  };
  const server = createServer(
    (request, response) => void serve(request, response).catch(() => response.destroy()),
  );
  await once(server.listen(0, "127.0.0.1", 2048), "listening");
  const env = {
    OPENAI_BASE_URL: `http://127.0.0.1:${server.address().port}/v1`,
    OPENAI_API_KEY: "benchmark",
  };
  return { state, env, close: () => server.close().closeAllConnections() };
}

function messageFor(messages) {
  const { content } = messages.find(({ role }) => role === "user");
  const prompt = typeof content === "string" ? content : content[0].text;
  const results = messages.filter(({ role }) => role === "tool");
  const turn = results.length;
  if (turn > 0 && !JSON.stringify(results.at(-1).content).includes(lookUp({ key: `k${turn - 1}` })))
    return { role: "assistant", content: "The tool's result did not arrive." };
  if (turn >= Number(/^Look up (\d+)/.exec(prompt)?.[1] ?? 0))
    return { role: "assistant", content: replyTo(prompt) };
  const call = {
    index: 0,
    id: `call_${turn}`,
    type: "function",
    function: { name: "look_up", arguments: `{"key": "k${turn}"}` },
  };
  return { role: "assistant", content: null, tool_calls: [call] };
}

function send(response, { stream, model }, message) {
  const head = { id: `reply-${Math.random()}`, created: 1, model };
  const choice = { index: 0, finish_reason: message.tool_calls ? "tool_calls" : "stop" };
  const usage = { prompt_tokens: 250, completion_tokens: 250, total_tokens: 500 };
  response.writeHead(200, { "content-type": stream ? "text/event-stream" : "application/json" });
  if (!stream) return response.end(JSON.stringify({ ...head, choices: [{ ...choice, message }], usage }));
  const chunks = [{ choices: [{ ...choice, delta: message }] }, { choices: [], usage }];
  response.end(
    `${chunks.map((chunk) => `data: ${JSON.stringify({ ...head, ...chunk })}\n\n`).join("")}data: [DONE]\n\n`,
  );
}
