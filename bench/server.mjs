// The throughput of `spexc serve`: runs of one model call, and chatbot turns of one model call.

import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { compare, newFolder, node, printTable, rounded, said, SPEXC } from "./measure.mjs";
import { replyTo } from "./model.mjs";

const REQUESTS = 1000;
const LOADS = [
  { clients: 1, delayMs: 0 },
  { clients: 32, delayMs: 0 },
  { clients: 200, delayMs: 500 },
];
const PROGRAMS = {
  "answer.yaml": `name: answer
goal: Answer
inputs: { question: string }
config: { enabled_tools: [] }
workflow: [{ task: { instruction: "{{question}}" } }]`,
  "desk.yml": `main: { type: flow agent, steps: [{ call: clerk }] }
clerk: { type: llm agent, description: Answers., prompt: Answer. }`,
};

/** Each makes the request with this number, and checks its answer. */
const JOBS = {
  async "workflow runs"(post, number) {
    const question = `Question ${number}`;
    const { result } = await post("/v1/workflows/answer/runs?wait=600", { inputs: { question } });
    assert.equal(result, replyTo(question));
  },
  // Five turns to a conversation. The model's reply depends on a conversation's first message.
  async "chatbot turns"(post, number) {
    const sender = `guest ${number % (REQUESTS / 5)}`;
    assert.deepEqual(await post("/v1/chat", { sender, message: sender }), [{ text: replyTo(sender) }]);
  },
};

export const sections = { server };

async function server(model) {
  const rows = [];
  for (const [name, job] of Object.entries(JOBS)) {
    for (const load of LOADS) {
      const { served } = await compare({ served: () => measure(model, job, load) }, 3);
      rows.push([
        name,
        load.clients,
        load.delayMs,
        ...[served.perSecond, served.median, served.slow].map(rounded),
      ]);
    }
  }
  printTable(
    `The server, ${REQUESTS} requests of one model call each`,
    ["Requests", "Clients", "Model's delay, ms", "Per second", "Median, ms", "99th percentile, ms"],
    rows,
  );
}

async function measure({ state, env }, job, { clients, delayMs }) {
  const cwd = newFolder();
  for (const [name, text] of Object.entries(PROGRAMS)) writeFileSync(join(cwd, name), text);
  const serving = node([SPEXC, "serve", ".", "--port", "0", "--max-runs", String(clients)], { env, cwd });
  const agent = new Agent({ keepAlive: true });
  try {
    const [, url] = await Promise.race([said(serving.child, /Listening on ([^\s"]+)/), serving]);
    const post = async (path, body) => {
      const [response] = await once(
        request(url + path, { method: "POST", agent }).end(JSON.stringify(body)),
        "response",
      );
      return await json(response);
    };
    Object.assign(state, { calls: 0, delayMs, stopAt: Infinity });
    const [started, taken] = [performance.now(), []];
    let next = 0;
    const client = async () => {
      while (next < REQUESTS) {
        const asked = performance.now();
        await job(post, next++);
        taken.push(performance.now() - asked);
      }
    };
    await Promise.all(Array.from({ length: clients }, client));
    const perSecond = REQUESTS / ((performance.now() - started) / 1000);
    assert.equal(state.calls, REQUESTS);
    taken.sort((a, b) => a - b);
    return { perSecond, median: taken[REQUESTS / 2], slow: taken[REQUESTS * 0.99] };
  } finally {
    agent.destroy();
    serving.child.kill();
    await serving;
  }
}
