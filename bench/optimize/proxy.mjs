// Stands in front of llama-server, and counts calls and tokens. It keeps each reply on disk, so that a rerun is quick
// and both tools get the same reply to the same messages. A request that is answered from there counts like any other.

import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";

/** A small model that is asked for an instruction may never stop. */
const MAX_TOKENS = 200;

export async function startProxy(upstream, folder) {
  mkdirSync(folder, { recursive: true });
  const total = { calls: 0, tokens: 0 };

  async function replyTo(request) {
    const { messages, temperature, seed, response_format: format } = request;
    const maxTokens = Math.min(MAX_TOKENS, request.max_tokens ?? request.max_completion_tokens);
    const key = JSON.stringify([messages, temperature, seed, maxTokens]);
    const file = join(folder, `${createHash("sha256").update(key).digest("hex")}.json`);
    if (!existsSync(file)) {
      const body = JSON.stringify({
        messages,
        temperature,
        seed,
        response_format: format,
        max_tokens: maxTokens,
      });
      const response = await fetch(`${upstream}/v1/chat/completions`, { method: "POST", body });
      if (!response.ok) throw new Error(`llama-server: ${await response.text()}`);
      writeFileSync(file, JSON.stringify({ messages, reply: await response.json() }));
    }
    return JSON.parse(readFileSync(file, "utf8")).reply;
  }

  async function answer(incoming, response) {
    const request = await json(incoming);
    const reply = await replyTo(request);
    total.calls += 1;
    total.tokens += reply.usage.total_tokens;
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(reply));
  }

  const server = createServer((incoming, response) => void answer(incoming, response));
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    address: `http://127.0.0.1:${server.address().port}`,
    async spentOn(work) {
      const { calls, tokens } = total;
      await work();
      return { calls: total.calls - calls, tokens: total.tokens - tokens };
    },
    close: () => server.close(),
  };
}
