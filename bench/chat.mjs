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
import { BENCH, compare, newFolder, node, printTable, rounded, SPEXC } from "./measure.mjs";
import { startModel } from "./model.mjs";

const DELAY_MS = 500;
const BOOKSTORE = join(BENCH, "../workflows/bookstore");

export const sections = { chat };

async function chat() {
  const folder = newFolder();
  await node([SPEXC, "build", BOOKSTORE, "--out-dir", folder]);
  const { METHODS, ...parts } = await importSources(folder);
  const [{ turns }] = parse(readFileSync(join(BOOKSTORE, "agents.test.yml"), "utf8")).tests;
  const answer = modelFor(parts);
  const transcripts = new Set();
  const run = (method) => async () => {
    const { said, figures } = await converse(join(folder, "agents.mjs"), method, turns, answer);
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
    order: `The chatbot's task: ${agents.get("order").description}`,
    adviser: agents.get("adviser").prompt[0],
    policies: "from these passages alone",
    main: /You decide who answers|"best":/,
    on_topic: "",
  };
  const understood = (name, said) =>
    typeof said === "string"
      ? { [name === "on_topic" ? "refusal" : "bot"]: said }
      : { ...said, holds: [said.holds ?? []].flat() };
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

/** One conversation with the bundle. The greeting, which makes no call and pays for the start, is not counted. */
async function converse(bundle, method, turns, answer) {
  let [turn, tokens, ms] = [turns[0], 0, 0];
  const model = await startModel((body) => {
    tokens += estimateJsonTokens([...body.messages, ...(body.tools ?? [])]);
    return answer(turn, body);
  });
  model.state.delayMs = DELAY_MS;
  const child = spawn(process.execPath, [bundle, "--json", "--method", method], {
    cwd: newFolder(),
    env: model.env,
    stdio: ["pipe", "pipe", "inherit"],
  });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const said = [];
  try {
    for (turn of turns) {
      const started = performance.now();
      child.stdin.write(`${turn.user}\n`);
      const { bot, error } = JSON.parse((await lines.next()).value);
      assert.equal(error, undefined, `${method} failed at "${turn.user}"`);
      if (said.push(bot) > 1) ms += performance.now() - started;
    }
  } finally {
    child.stdin.end();
    await once(child, "close");
    model.close();
  }
  const count = turns.length - 1;
  return { said, figures: { calls: model.state.calls / count, tokens: tokens / count, ms: ms / count } };
}
