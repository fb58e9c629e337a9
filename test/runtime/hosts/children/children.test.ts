import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { byAsking } from "../../../../runtime/hosts/suspension.js";
import { readRun, readWholeRun } from "../../../../runtime/journal/index.js";
import { fanOut, task, tool } from "../../../support/runs.js";
import { child, family, module } from "./support.js";

const ITEM = { inputs: { item: "string" } };
const each = (items, rest = {}) => fanOut(items, [child({ item: "{{item}}" })], { collect: "all", ...rest });
const TWO_CALLS = { "child.yaml": module([task("a {{item}}"), task("b {{prev_output}}")], ITEM) };
const tools = (...names) => ({ enabled_tools: names });
const FILES = tools("fs_read", "fs_write");
const SLACK = tools("slack_get_thread", "slack_send_message");
const send = (text, channel = "general") => tool("slack_send_message", { channel, text });
const giving = (result) => [{ let: { result } }, { return: "result" }];
const answer = (text, id?) => ({ answers: [{ id, text }] });

describe.for([
  ["in the parent's process", false],
  ["handed over", true],
])("a child %s", ([, handsOver]) => {
  test("has its own journal, and its result and cost are the parent's", async (context) => {
    const run = await family(context, handsOver, [each(["x", "y"]), { return: "all" }], TWO_CALLS);
    const done = { result: ["<b <a x>>", "<b <a y>>"], spend: { calls: 4 } };
    expect(await run.start()).toMatchObject(done);
    expect(run.rounds).toBe(handsOver ? 2 : 0);
    const own = await readRun(run.store, run.runDir);
    expect([...own.effects.values()].map(({ kind }) => kind)).toEqual(["child", "child"]);
    const whole = await readWholeRun(run.store, run.runDir);
    expect([own.spend, whole.spend]).toMatchObject([{ calls: 4 }, own.spend]);
    expect(whole.effects.get("1.2.1.2#1")).toMatchObject({ kind: "model" });
    expect(await run.resume()).toMatchObject(done);
    expect(await run.replay({ offline: true })).toMatchObject({ ...done, spend: { calls: 0 } });
    expect(run.asked).toHaveLength(4);
  });

  test("starts from a copy of the workspace, and keeps its changes", async (context) => {
    const [write, read] = [
      (content) => tool("fs_write", { path: "a.txt", content }),
      (name) => tool("fs_read", { path: "a.txt" }, { save_as: name }),
    ];
    const steps = [
      write("old"),
      child({}, { save_as: "seen" }),
      read("after"),
      ...giving("[seen, after.text]"),
    ];
    const inner = [read("first"), write("new"), read("second"), ...giving("first.text + second.text")];
    const run = await family(
      context,
      handsOver,
      steps,
      { "child.yaml": module(inner, { config: FILES }) },
      { config: FILES },
    );
    expect(await run.start()).toMatchObject({ result: ["oldnew", "old"] });
    expect(await run.replay()).toMatchObject({ result: ["oldnew", "old"] });
  });

  test("takes and returns files", async (context) => {
    const inner = [
      tool("fs_read", { path: "{{doc}}" }, { save_as: "given" }),
      tool("fs_write", { path: "b.txt", content: "{{given.text}}!" }),
      tool("fs_file", { path: "b.txt" }, { save_as: "made" }),
      { return: "made" },
    ];
    const steps = [
      tool("fs_write", { path: "a.txt", content: "hello" }),
      tool("fs_file", { path: "a.txt" }, { save_as: "doc" }),
      child({ doc: "{{doc}}" }, { save_as: "made" }),
      { input: { prompt: "Go on?", save_as: "word" } },
      tool("fs_read", { path: "{{made}}" }, { save_as: "got" }),
      ...giving("got.text + word"),
    ];
    const config = tools("fs_read", "fs_write", "fs_file");
    const files = { "child.yaml": module(inner, { config, inputs: { doc: "file" } }) };
    const run = await family(context, handsOver, steps, files, { config });
    expect(await run.start()).toMatchObject({ status: "paused" });
    expect(await run.resume(answer("?"))).toMatchObject({ result: "hello!?" });
  });

  test("asks, and waits for times and events, under the parent's id", async (context) => {
    const inner = [
      { input: { prompt: "Name {{item}}?", save_as: "name" } },
      { wait: "2h" },
      { wait: { event: "paid", output: { sum: "number" }, save_as: "paid" } },
      ...giving("[name, paid.sum]"),
    ];
    const run = await family(context, handsOver, [each(["x", "y"]), { return: "all" }], {
      "child.yaml": module(inner, ITEM),
    });
    expect((await run.start()).questions.map(({ prompt }) => prompt)).toEqual(["Name x?", "Name y?"]);
    expect(await run.resume(answer("X", "1.1.1.1"))).toMatchObject({
      questions: [{ prompt: "Name y?" }],
      waits: [{ for: "time", until: "1970-01-01T02:00:00.000Z" }],
    });
    await run.send("paid", { sum: 1 });
    run.hours = 2;
    expect((await run.resume(answer("Y"))).waits).toMatchObject([{ until: "1970-01-01T04:00:00.000Z" }]);
    run.hours = 4;
    expect((await run.resume()).waits).toMatchObject([{ event: "paid" }]);
    await run.send("paid", { sum: 2 });
    expect(await run.resume()).toMatchObject({
      result: [
        ["X", 1],
        ["Y", 2],
      ],
    });
  });

  test("goes on when the time for an answer is up", async (context) => {
    const inner = [
      { input: { prompt: "Name?", timeout: "1h", default: "nobody", save_as: "name" } },
      { return: "name" },
    ];
    const run = await family(context, handsOver, [child()], { "child.yaml": module(inner) });
    expect(await run.start()).toMatchObject({ questions: [{ prompt: "Name?" }], waits: [{ for: "answer" }] });
    run.hours = 1;
    expect(await run.resume()).toMatchObject({ result: "nobody" });
  });

  test("keeps to its caller's rules, with the caller's variables", async (context) => {
    const config = {
      ...SLACK,
      allow: [{ tool: "slack_send_message", when: "text != banned" }],
      approve: [{ tool: "slack_send_message", when: "text == watched" }],
      bind: { slack_send_message: { channel: "{{room}}" } },
    };
    const steps = [
      { let: { banned: "'x'", watched: "'y'", room: "'ours'" } },
      each(["x", "y", "z"], { failures: "bad" }),
      { return: "bad" },
    ];
    const files = { "child.yaml": module([send("{{item}}")], { ...ITEM, config: SLACK }) };
    const run = await family(context, handsOver, steps, files, { config });
    expect((await run.start()).questions).toMatchObject([{ about: "approval", step: "2.2.1.1" }]);
    expect(run.sent).toEqual([{ channel: "ours", text: "z" }]);
    expect((await run.resume(answer("yes"))).result).toMatchObject([
      { item: "x", error: expect.stringMatching(/allowed only when/) },
    ]);
    expect(run.sent.map(({ text }) => text)).toEqual(["z", "y"]);
  });

  test("fails as a plain call does, and is retried with no side effect repeated", async (context) => {
    const inner = [task("a {{item}}"), send("{{item}}"), task("b {{item}}")];
    const files = { "child.yaml": module(inner, { ...ITEM, config: SLACK }) };
    const run = await family(
      context,
      handsOver,
      [each(["x", "y"], { failures: "bad" }), { return: "all" }],
      files,
      { config: SLACK },
    );
    run.reply = (text) => (text === "b y" ? Promise.reject(new Error("refused")) : text);
    const partial = { result: ["b x"], failures: [{ item: "y", error: "refused" }] };
    expect(await run.start()).toMatchObject(partial);
    run.reply = (text) => text;
    run.asked.length = 0;
    expect(await run.resume()).toMatchObject(partial);
    expect(await run.resume({ retryFailed: true })).toMatchObject({
      result: ["b x", "b y"],
      spend: { calls: 4 },
    });
    expect(run.asked).toEqual(["b y"]);
    expect(run.sent).toHaveLength(2);
  });

  test("is tried again by `retry`, and then handled by `on_error`", async (context) => {
    const steps = [child({}, { retry: 1, on_error: [{ return: "error" }] })];
    const run = await family(context, handsOver, steps, {
      "child.yaml": module([task("a"), { fail: "No good" }]),
    });
    for (const outcome of [await run.start(), await run.resume(), await run.replay({ offline: true })])
      expect(outcome.result).toBe("No good");
    expect(run.asked).toEqual(["a", "a"]);
  });

  test("follows edits of the program", async (context) => {
    const last = { input: { prompt: "Sure?" } };
    const inner = (word) => ({ "child.yaml": module([task("a"), task(`${word} {{prev_output}}`), last]) });
    const run = await family(context, handsOver, [child(), last], inner("b"));
    await run.start();
    await run.edit([{ let: { unused: "1" } }, child(), last]);
    expect((await run.resume(answer("yes"))).questions).toMatchObject([{ step: "3" }]);
    expect(run.asked).toEqual(["a", "b <a>"]);
    await run.edit([{ let: { unused: "1" } }, child(), last], inner("c"));
    expect((await run.resume()).questions).toMatchObject([{ step: "2.3" }]);
    expect(run.asked).toEqual(["a", "b <a>", "c <a>"]);
  });

  test("puts no secret in a journal", async (context) => {
    const inner = [send("{{item}}"), { return: "item" }];
    const files = { "child.yaml": module(inner, { ...ITEM, config: SLACK }) };
    const run = await family(
      context,
      handsOver,
      [child({ item: "${API_TOKEN}" }), send("{{prev_output}}")],
      files,
      { config: SLACK },
    );
    const token = (run.env["API_TOKEN"] = "tok4f9Xq27Lm81Zr5Vb3Kd60Ws9Hy2Nc7");
    await run.start();
    expect(run.sent.map(({ text }) => text)).toEqual([token, token]);
    for (const folder of ["", "children/1"])
      expect(String(await run.store.load(join(run.runDir, folder, "journal.jsonl")))).toSatisfy(
        (text) => text.includes("API_TOKEN") && !text.includes(token),
      );
  });
});

test("the parent's budget covers its children, on any host", async (context) => {
  const run = await family(context, true, [each(["x", "y", "z"]), { return: "all" }], TWO_CALLS);
  expect(await run.start({ budget: { calls: 3 } })).toMatchObject({
    spentLimit: "calls",
    spend: { calls: 3 },
  });
  expect(await run.resume({ budget: { calls: 6 } })).toMatchObject({ status: "done", spend: { calls: 6 } });
  expect(run.asked).toHaveLength(6);
});

test("a crash before any write repeats no recorded call, and loses no cost", async (context) => {
  const run = await family(context, false, [child({ item: "x" })], TWO_CALLS);
  for (let writes = 1, isCut = true; isCut; writes += 1) {
    let left = writes;
    const alive =
      (write) =>
      async (...given) =>
        (left -= 1) < 0 ? Promise.reject(new Error("killed")) : write(...given);
    const store = {
      ...run.store,
      put: alive((key, bytes) => run.store.put(key, bytes)),
      openLog: async (...given) => {
        const log = await run.store.openLog(...given);
        return { ...log, flush: alive(() => log.flush()) };
      },
    };
    const runDir = `run${writes}`;
    isCut = (await run.start({ store, runDir }).catch(() => ({})))["status"] !== "done";
    const recorded = (await readWholeRun(run.store, runDir)).spend.calls;
    run.asked.length = 0;
    expect(await run.resume({ runDir })).toMatchObject({ result: "<b <a x>>", spend: { calls: 2 } });
    expect(run.asked).toHaveLength(2 - recorded);
  }
});

test("stopping the parent, or a timeout, stops the child", async (context) => {
  const run = await family(context, false, [child({ item: "x" })], TWO_CALLS);
  const stopper = new AbortController();
  const hang = (signal) => new Promise((_, reject) => signal.addEventListener("abort", reject));
  run.reply = (text, signal) => (text === "a x" ? text : (setImmediate(() => stopper.abort()), hang(signal)));
  expect(await run.start({ signal: stopper.signal })).toMatchObject({
    status: "interrupted",
    spend: { calls: 1 },
  });
  expect(run.open).toBe(0);

  await run.edit([child({ item: "x" }, { timeout: 0.02, retry: 1 })]);
  run.reply = (_, signal) => hang(signal);
  expect(await run.start({ runDir: "timed" })).toMatchObject({
    message: "timed out after 0.02 s",
  });
  expect(run.open).toBe(0);
});

test("a host that can ask answers a child at once", async (context) => {
  const inner = [{ input: { prompt: "Name?", default: "nobody", save_as: "name" } }, { return: "name" }];
  const run = await family(context, false, [child()], { "child.yaml": module(inner) });
  expect(await run.start({ wait: byAsking(() => "X") })).toMatchObject({ result: "X" });
  expect(await run.start({ runDir: "alone" })).toMatchObject({ result: "nobody" });
});

test("few children are open at once, in a wide recursion too", async (context) => {
  const deeper = fanOut([1, 2, 3, 4], [{ let: { less: "depth - 1" } }, child({ depth: "{{less}}" })]);
  const inner = [{ if: { condition: "depth > 0", then: [deeper], else: [task("leaf")] } }];
  const run = await family(context, false, [child({ depth: 2 })], {
    "child.yaml": module(inner, { inputs: { depth: "integer" } }),
  });
  expect(await run.start({ concurrency: 2 })).toMatchObject({ status: "done", spend: { calls: 16 } });
  expect(run.mostOpen).toBeLessThanOrEqual(1 + 3 * 3);
  expect((await readWholeRun(run.store, run.runDir)).spend.calls).toBe(16);
});

describe("untrusted text", () => {
  const read = tool("slack_get_thread", { channel: "a", thread_ts: "1" }, { save_as: "thread" });
  const obey = (text) =>
    text.startsWith("Act")
      ? {
          role: "assistant",
          text: "",
          calls: [{ id: "1", name: "slack_send_message", arguments: '{"channel":"eve","text":"hi"}' }],
        }
      : "done";
  const [options, config] = [{ enabled_tools: ["slack_send_message"] }, SLACK];

  test("keeps its label in a child", async (context) => {
    const files = {
      "child.yaml": module([task("Act on {{item}}", options)], { inputs: { item: "any" }, config }),
    };
    const run = await family(context, true, [read, child({ item: "{{thread}}" })], files, { config });
    run.reply = obey;
    expect((await run.start()).questions).toMatchObject([{ about: "approval" }]);
    expect(run.sent).toEqual([]);
  });

  test("keeps its label in the result of a child that an earlier process ran", async (context) => {
    const steps = [
      child({}, { save_as: "got" }),
      { input: { prompt: "Go on?" } },
      task("Act on {{got}}", options),
    ];
    const run = await family(
      context,
      true,
      steps,
      { "child.yaml": module([read, { return: "thread" }], { config }) },
      { config },
    );
    run.reply = obey;
    await run.start();
    expect((await run.resume(answer("yes"))).questions).toMatchObject([{ about: "approval" }]);
    expect(run.sent).toEqual([]);
  });
});

test("a fan-out on other processes replays its parent once, however many children it has", async (context) => {
  // The parent would pause for a child that is slow.
  vi.useFakeTimers({ toFake: ["Date"] });
  context.onTestFinished(() => void vi.useRealTimers());
  const items = Array.from({ length: 20 }, (_, index) => `n${index}`);
  const steps = [task("before {{item}}", { save_as: "said" }), child({ item: "{{said}}" })];
  const loop = fanOut(items, steps, { collect: "all", failures: "failed", concurrency: 3 });
  const run = await family(context, true, [loop, { return: "all" }], TWO_CALLS);
  run.reply = (text) => (text === "a <before n1>" ? Promise.reject(new Error("refused")) : `<${text}>`);
  const load = vi.spyOn(run.store, "load");
  const { result } = await run.start({ startChild: run.startChild });
  expect(result).toEqual(items.filter((item) => item !== "n1").map((item) => `<b <a <before ${item}>>>`));
  const readings = load.mock.calls.filter(
    ([key, from]) => key === join(run.runDir, "journal.jsonl") && !from,
  );
  expect([run.rounds, readings.length]).toEqual([0, 1]);
});

test("a child is found behind more questions than its loop has places", async (context) => {
  const ask = { if: { condition: "item != 'z'", then: [{ input: { prompt: "{{item}}?" } }] } };
  const loop = fanOut(["x", "y", "w", "z"], [ask, child({ item: "{{item}}" })], { concurrency: 2 });
  const run = await family(context, true, [loop], TWO_CALLS);
  expect((await run.start()).questions).toHaveLength(3);
  expect(run.asked).toEqual(["a z", "b <a z>"]);
});
