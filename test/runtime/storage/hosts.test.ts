/** The hosts keep nothing outside their store but workspaces. Each test deletes the disk's folder, and continues. */

import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { check } from "../../../compiler/index.js";
import { Chat } from "../../../runtime/hosts/chat/index.js";
import { ConversationStore } from "../../../runtime/hosts/chat/store.js";
import { answerRun } from "../../../runtime/hosts/run/answer.js";
import { runWorkflow } from "../../../runtime/hosts/run/index.js";
import { Inbox } from "../../../runtime/hosts/server/chat/inbox.js";
import { Runs } from "../../../runtime/hosts/server/runs/index.js";
import { LocalRunner } from "../../../runtime/hosts/server/runs/local.js";
import { Threads } from "../../../runtime/hosts/server/runs/threads.js";
import { Timers } from "../../../runtime/hosts/timers.js";
import { readRun } from "../../../runtime/journal/index.js";
import { scriptedModel } from "../../../runtime/model/scripted.js";
import { disk } from "../../../toolchain/system/files.js";
import { loadProgram } from "../../../toolchain/system/load.js";
import { loadWorkflow } from "../../support/load.js";
import { memoryStore } from "../../support/memory-store.js";
import { checkFiles, emitModules } from "../../support/memory.js";
import { project, workflow } from "../../support/project.js";
import { task, tool } from "../../support/runs.js";
import { eventually } from "../../support/waiting.js";
import { slack } from "../hosts/server/services.js";
import { chatbot, flow } from "../hosts/chat/support.js";

const compile = async (...given) => loadWorkflow(await emitModules(checkFiles(workflow(...given))));
const recordsIn = (folder) =>
  readdirSync(folder, { recursive: true }).filter((name) => /\.jsonl?$/.test(name));
const LONG = "long ".repeat(100);

test("a run pauses, is answered, resumes with its files and is replayed", async (context) => {
  const program = await compile(
    [
      task("Draft", { save_as: "draft" }),
      tool("fs_write", { path: "note.txt", content: "{{draft}}" }),
      { input: { prompt: "To whom?", save_as: "who" } },
      tool("fs_read", { path: "note.txt" }, { save_as: "note" }),
      { set_variable: { name: "letter", value: `{{note.text}} for {{who}} ${LONG}.` } },
      { return: "letter" },
    ],
    { config: { enabled_tools: ["fs_write", "fs_read"] } },
  );
  const [store, folder] = [memoryStore(), project(context).path("runs")];
  const calls = [];
  const model = scriptedModel({ "*": "Hello" });
  const run = (name, options) =>
    runWorkflow(program, {
      store,
      runDir: join(folder, name),
      runId: "test",
      program: "test",
      env: () => ({}),
      openModel: () => ({ ...model, ask: (effect) => (calls.push("model"), model.ask(effect)) }),
      openTools: (_, workspace) => ({
        async checkReady() {},
        async close() {},
        list: async () => ["fs_write", "fs_read"].map((name) => ({ name, description: "", parameters: {} })),
        async call({ name, arguments: { path, content } }) {
          calls.push(name);
          if (content) writeFileSync(join(workspace, path), content);
          return { value: { text: readFileSync(join(workspace, path), "utf8") } };
        },
      }),
      ...options,
    });
  const runDir = join(folder, "first");
  const letter = `Hello for Ann ${LONG}.`;

  expect(await run("first")).toMatchObject({ status: "paused" });
  expect(recordsIn(folder)).toEqual([]);
  rmSync(folder, { recursive: true });
  await expect(run("first")).rejects.toThrow("holds a run already");
  await answerRun(store, runDir, { text: "Ann" });
  const load = (key) => (key.includes("files") ? Promise.reject(new Error("an outage")) : store.load(key));
  await expect(run("first", { resume: true, store: { ...store, load } })).rejects.toThrow("an outage");
  const resumes = await Promise.allSettled([1, 2].map(() => run("first", { resume: true })));
  expect(resumes).toMatchObject([
    { value: { result: letter } },
    { reason: { message: expect.stringContaining("is in use") } },
  ]);
  expect(recordsIn(folder)).toEqual([]);
  rmSync(folder, { recursive: true });

  expect((await readRun(store, runDir)).end.result).toBe(letter);
  expect(await run("second", { replay: { runDir }, offline: true })).toMatchObject({ result: letter });
  expect(readFileSync(join(folder, "second/workspace/note.txt"), "utf8")).toBe("Hello");
  expect(calls).toEqual(["model", "fs_write", "fs_read"]);
});

test("a conversation continues, with its timer and its undelivered replies", async (context) => {
  const steps = [{ bot: "Name?" }, "user", { bot: "Town?" }, "user"];
  const bot = await chatbot(context, {
    form: flow(steps, { exit: 'After 30 seconds of silence, say "Still there?".' }),
  });
  const [checked] = check([{ path: bot.path("agents.yml"), root: bot.dir }], disk).chatbots;
  const loaded = await loadProgram(checked);
  const [store, folder] = [memoryStore(), bot.path("chats")];
  let now = 1;
  const options = { store, folder, program: "test", env: {}, model: scriptedModel({}), now: () => now };
  const withChat = async (action) => {
    const chat = await Chat.open(loaded.chatbot, loaded.bundle, options);
    const result = await action(chat).finally(() => chat.close());
    expect(recordsIn(folder)).toEqual([]);
    rmSync(folder, { recursive: true });
    return result;
  };

  await withChat((chat) => chat.send("Bob", "/init").then(() => chat.send("Ann", "/init")));
  const due = [];
  const timers = new Timers(store, join(folder, ".timers"), () => Infinity);
  await timers.fireDue({ fire: async (sender) => !due.push(sender), onError: expect.unreachable });
  expect(new Set(due)).toEqual(new Set(["Ann", "Bob"]));
  now += 31_000;
  await withChat((chat) => chat.wake("Bob"));
  expect(await ConversationStore.latestSender(store, folder)).toBe("Bob");
  const { replies } = await withChat((chat) => chat.send("Bob", "/click: Bob"));
  expect(replies).toEqual(["Still there?", "Town?"]);
});

/** Returns a function that starts a server's runs, each time on the same store. */
async function server(context, env = {}) {
  const program = await compile([{ input: { prompt: "Name?", save_as: "who" } }, { return: "who" }]);
  const [store, folder] = [memoryStore(), project(context).path("runs")];
  const served = {
    name: "ask",
    workflow: program,
    bundle: {},
    hash: "test",
    stored: "",
    source: "ask.yaml",
    inputs: { properties: {}, required: [] },
    env: () => env,
  } as never;
  const open = async () => {
    const workflows = new Map([["ask", served]]);
    const runner = new LocalRunner({
      store,
      folder,
      workflows,
      settings: {},
      maxRuns: 1,
      maxQueued: 1,
      log() {},
    });
    await runner.recover();
    const runs = Object.assign(new Runs(runner), { local: runner });
    return runs;
  };
  return { store, folder, served, open };
}

test("a server's paused run survives a restart, takes one of two answers at once, and is removed", async (context) => {
  const { store, folder, open } = await server(context);
  const first = await open();
  const { id } = await first.start("ask", { inputs: {} });
  expect(await first.stopped(id, context.signal)).toMatchObject({ status: "paused" });
  await first.local.close();
  expect(recordsIn(folder)).toEqual([]);
  rmSync(folder, { recursive: true });

  const second = await open();
  const answers = await Promise.allSettled(["Ann", "Bob"].map((text) => second.answer(id, { text })));
  expect(answers).toMatchObject([{ status: "fulfilled" }, { reason: { status: 409 } }]);
  expect(await second.stopped(id, context.signal)).toMatchObject({ status: "done", result: "Ann" });
  await second.remove(id);
  expect(await store.list(join(folder, ".."))).toEqual(["runs.stopped.jsonl", "runs.versions"]);
  await second.local.close();
  await (await open()).local.close();
  expect(String(await store.load(`${folder}.stopped.jsonl`))).toBe("");
});

test("a save that is in flight does not bring a removed run back", async (context) => {
  const { store, folder, open } = await server(context);
  const runs = await open();
  const { id } = await runs.start("ask", { inputs: {} });
  await runs.cancel(id);
  const run = await runs.get(id);
  const put = store.put.bind(store);
  store.put = async (key, bytes) => (key.endsWith(".json") && (await sleep(30)), await put(key, bytes));
  await Promise.all([runs.local.registry.save(run), runs.remove(id)]);
  expect(await store.list(folder)).toEqual([]);
});

test("an answer that a chat service delivers twice at once is acted on once", async (context) => {
  const service = await slack(context);
  const { served, open } = await server(context, service.env);
  const runs = await open();
  const threads = new Threads(runs.local, () => {});
  runs.local.scheduler.events.on("stop", (run) => void threads.postUpdate(run));
  const common = { user: "U1", channel: "C1", isAddressed: true };
  await threads.receive("slack", served, { ...common, id: "1", message: "1", text: "", isReply: false });
  await eventually(() => expect(runs.local.registry.all).toMatchObject([{ thread: { hasNews: false } }]));
  await runs.local.registry.writes.settled();
  const answer = { ...common, id: "2", message: "2", thread: "1", text: "Ann", isReply: true };
  await Promise.all([1, 2].map(() => threads.receive("slack", served, answer)));
  await eventually(() => expect(service.posts.at(-1).text).toBe("Ann"));
  await runs.local.close();
  expect(service.posts).toHaveLength(2);
  expect(runs.local.registry.all).toHaveLength(1);
});

test("a duplicate message is not acknowledged unless its first delivery was stored", async () => {
  const store = { ...memoryStore(), put: () => Promise.reject(new Error("the disk is full")) };
  const inbox = new Inbox(
    store,
    "inbox",
    async () => undefined,
    () => {},
  );
  const added = [1, 2].map(() => inbox.add({ sender: "Ann", id: "1", text: "Hello" }));
  expect(await Promise.allSettled(added)).toMatchObject([{ status: "rejected" }, { status: "rejected" }]);
});
