// The five orchestration methods on the bookstore's eight turns: model calls, prompt tokens and time to reply.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { check } from "spexc";
import { estimateJsonTokens, loadMessage, storeReply } from "spexc/runtime";
import { parse } from "yaml";
import { MODEL } from "./bill/billing.mjs";
import { textOf } from "./bill/jobs.mjs";
import { startBillingServer } from "./bill/server.mjs";
import { BENCH, compare, newFolder, node, printTable, rounded, SPEXC } from "./measure.mjs";
import { startModel } from "./model.mjs";

const DELAY_MS = 500;
const BOOKSTORE = join(BENCH, "../workflows/bookstore");

export const sections = { chat };

async function chat() {
  const { bundle, METHODS, turns, answer } = await bookstore();
  const transcripts = new Set();
  const run = (method) => async () => {
    const { said, figures } = await measure(bundle, method, turns, answer);
    transcripts.add(JSON.stringify(said));
    return figures;
  };
  const results = await compare(Object.fromEntries(METHODS.map((method) => [method, run(method)])), 3);
  assert.equal(transcripts.size, 1, "the methods gave different replies");
  assert.match([...transcripts][0], /Order 1 is placed/);
  printTable(
    `The bookstore, per turn, at ${DELAY_MS} ms a call`,
    ["Method", "Model calls", "Prompt tokens, estimated", "Time to reply, ms"],
    Object.entries(results).map(([method, { calls, tokens, ms }]) => [
      `\`${method}\``,
      calls.toFixed(2),
      rounded(tokens),
      rounded(ms),
    ]),
  );
}

/** The same dialogue with the default method, on the mock that keeps a bill. */
export async function billOfBookstore() {
  const { turns, answer } = await bookstore();
  const state = { turn: turns[0] };
  const server = await startBillingServer(async ({ system, messages }) => {
    const stored = messages.map(({ role, content: [block, ...rest] }) =>
      block.type === "tool_result"
        ? { role: "tool", content: block.content }
        : { role, content: textOf({ content: [block, ...rest] }) },
    );
    const { content, tool_calls: [call] = [] } = await answer(state.turn, {
      messages: [{ role: "system", content: textOf({ content: system }) }, ...stored],
    });
    return call ? { name: call.function.name, input: JSON.parse(call.function.arguments) } : content;
  });
  const { said } = await converse(
    [SPEXC, "run", join(BOOKSTORE, "agents.yml"), "--model", MODEL],
    server,
    turns,
    state,
  );
  assert.match(JSON.stringify(said), /Order 1 is placed/);
  return server;
}

async function bookstore() {
  const folder = newFolder();
  await node([SPEXC, "build", BOOKSTORE, "--out-dir", folder]);
  const { METHODS, ...parts } = await importSources(folder);
  const [{ turns }] = parse(readFileSync(join(BOOKSTORE, "agents.test.yml"), "utf8")).tests;
  return { bundle: join(folder, "agents.mjs"), METHODS, turns, answer: modelFor(parts) };
}

/** The model is the mock of `spexc test`, so the benchmark plays the same dialogue as the bookstore's test. */
async function importSources(folder) {
  const outfile = join(folder, "mock-model.cjs");
  const contents = `
    export { METHODS } from "../runtime/core/index.js";
    export { scriptedModel } from "../runtime/model/scripted.js";
    export { MockModel } from "../toolchain/testing/chat/mock-model.js";
    export { disk } from "../toolchain/system/files.js";`;
  await build({ stdin: { contents, resolveDir: BENCH }, bundle: true, platform: "node", outfile });
  return (await import(pathToFileURL(outfile))).default;
}

/** Returns the answer to a request in a turn. The agent is identified by its system prompt. */
function modelFor({ disk, MockModel, scriptedModel }) {
  const [{ chatbot }] = check([{ path: join(BOOKSTORE, "agents.yml"), root: BOOKSTORE }], disk).chatbots;
  const { agents } = chatbot;
  const signs = {
    order: `The chatbot's task: "${agents.get("order").description}`,
    adviser: agents.get("adviser").prompt[0],
    policies: "from these passages alone",
    main: /You decide who answers|"best":/,
    on_topic: "",
  };
  const understood = (name, said) =>
    typeof said === "string"
      ? { [name === "on_topic" ? "refusal" : "bot"]: said }
      : { ...said, holds: [said.holds ?? []].flat(), from: [said.from ?? ""].flat() };
  return async ({ user, model = {} }, { messages }) => {
    const system = messages[0].content;
    const [asker] = Object.entries(signs).find(([, sign]) => sign.test?.(system) ?? system.includes(sign));
    const script = new Map(Object.entries(model).map(([name, said]) => [name, understood(name, said)]));
    const reply = new MockModel(agents, script, user).answer(asker, messages.map(loadMessage));
    const effect = { key: "1#1", step: { id: "1" }, request: { messages, tools: [] } };
    const message = storeReply((await scriptedModel({ "*": reply }).ask(effect)).message);
    return { ...message, tool_calls: message.tool_calls?.map((call, index) => ({ ...call, index })) };
  };
}

/** The greeting, which makes no call and pays for the start, is not counted. */
async function measure(bundle, method, turns, answer) {
  const state = { turn: turns[0], tokens: 0 };
  const model = await startModel((body) => {
    state.tokens += estimateJsonTokens([...body.messages, ...(body.tools ?? [])]);
    return answer(state.turn, body);
  });
  model.state.delayMs = DELAY_MS;
  const { said, ms } = await converse([bundle, "--method", method], model, turns, state);
  const count = turns.length - 1;
  return {
    said,
    figures: { calls: model.state.calls / count, tokens: state.tokens / count, ms: ms / count },
  };
}

/** One conversation with the bundle, during which `state` has the turn. The model is then closed. */
async function converse(args, model, turns, state) {
  const child = spawn(process.execPath, [...args, "--json"], {
    cwd: newFolder(),
    env: model.env,
    stdio: ["pipe", "pipe", "inherit"],
  });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const said = [];
  let ms = 0;
  try {
    for (state.turn of turns) {
      const started = performance.now();
      child.stdin.write(`${state.turn.user}\n`);
      const { bot, error } = JSON.parse((await lines.next()).value);
      assert.equal(error, undefined, `${args.join(" ")} failed at "${state.turn.user}"`);
      if (said.push(bot) > 1) ms += performance.now() - started;
    }
  } finally {
    child.stdin.end();
    await once(child, "close");
    model.close();
  }
  return { said, ms };
}
