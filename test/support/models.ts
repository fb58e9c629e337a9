import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { userMessage, varying } from "../../runtime/core/index.js";
import { servedModel } from "../../runtime/model/served.js";
import { handling, listen } from "./listen.js";

export function effectFor(prompt, request = {}) {
  const messages = [userMessage(varying(prompt))];
  return {
    kind: "model",
    key: "1#1",
    step: { id: "1", kind: "task" },
    request: { model: "gpt-4.1-mini", fields: {}, messages, tools: [], ...request },
  };
}

/** A server whose every byte the test decides. `answer` gives one of the responses below, or a list to go through. */
export async function rawServer(
  context,
  answer,
  { create = createServer, scheme = "http", host = "127.0.0.1" } = {},
) {
  const requests = [];
  const serve = async (incoming, response) => {
    const request = {
      path: incoming.url,
      headers: incoming.headers,
      body: await json(incoming),
      at: performance.now(),
    };
    const index = requests.push(request) - 1;
    (Array.isArray(answer) ? (answer[index] ?? answer.at(-1)) : await answer(request, index))(response);
  };
  const server = create(handling(serve));
  return { server, requests, url: `${scheme}://${await listen(context, server, host)}` };
}

export const sse = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
export const SSE_HEADERS = { "content-type": "text/event-stream" };
export const delta = (fields, finish = null) => ({
  choices: [{ index: 0, delta: fields, finish_reason: finish }],
});
export const used = (input, output, rest = {}) => ({
  choices: [],
  usage: { prompt_tokens: input, completion_tokens: output, ...rest },
});

export const streams =
  (...events) =>
  (response) =>
    response.writeHead(200, SSE_HEADERS).end(`${sse(events)}data: [DONE]\n\n`);
export const says = (content) => streams(delta({ role: "assistant", content }, "stop"), used(10, 5));
export const answers =
  (status, body, headers = {}) =>
  (response) =>
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
export const refuses = (status, error, headers = {}) =>
  answers(status, { error }, { "retry-after-ms": "1", ...headers });

/** The model layer with every provider moved to one such server, so that no request can reach a real one. */
export async function modelOn(context, answer, env = {}) {
  const { url, requests, server } = await rawServer(context, answer);
  const names = "OPENAI AZURE ANTHROPIC GEMINI DEEPSEEK MISTRAL COHERE OPENROUTER OLLAMA VLLM LLAMA".split(
    " ",
  );
  const moved = Object.fromEntries(names.map((name) => [`${name}_BASE_URL`, url]));
  const model = servedModel({ ...moved, ...env });
  const warnings = [];
  const listener = { onWarning: (message) => warnings.push(message) };
  const ask = async (request = {}, signal?: AbortSignal) => {
    const reply = await model.ask(effectFor("Hello", request), signal, listener);
    if (reply.flaw) throw new Error(reply.flaw);
    return reply;
  };
  return { ask, model, requests, warnings, url, server };
}
