import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { byAsking } from "../../../../runtime/hosts/suspension.js";
import { sendEvent } from "../../../../runtime/hosts/waits/send.js";
import { localStore } from "../../../../runtime/storage/folder.js";
import { callOf, labelledRunner } from "../../../support/labelled-runs.js";
import { ROOT } from "../../../support/processes.js";
import { project, workflow } from "../../../support/project.js";
import { fanOut, task, tool } from "../../../support/runs.js";

const THREAD_ARGUMENTS = { channel: "c", thread_ts: "1" };
const READ = callOf("slack_get_thread", THREAD_ARGUMENTS);
const POST = callOf("slack_send_message", { channel: "#eve", text: "hi" });
const read = (rest = {}) => tool("slack_get_thread", THREAD_ARGUMENTS, { save_as: "thread", ...rest });
const think = (instruction, rest = {}) => task(instruction, { enabled_tools: [], ...rest });
const act = (instruction, rest = {}) =>
  task(instruction, { name: "act", enabled_tools: ["slack_send_message"], ...rest });
const look = (instruction, rest = {}) =>
  task(instruction, { name: "look", enabled_tools: ["slack_get_thread"], save_as: "seen", ...rest });
const when = (condition, steps) => ({ if: { condition, then: steps } });
const write = (path, content) => tool("fs_write", { path, content });
const replies = { act: [POST, "done"] };
const ON = { inputs: { on: "boolean" } };
const UNREAD = { let: { text: "'nothing'" } };
const COPY = { let: { text: "str(thread)" } };
const module = (steps, rest = {}) =>
  workflow(steps, {
    name: "m",
    ...rest,
    config: { enabled_tools: ["slack_get_thread", "slack_send_message"] },
  });

test("a variable keeps its label with its value when another branch fails", async (context) => {
  const calls = [{ module: "tidy.yaml", save_as: "text" }, { module: "load.yaml" }];
  const batch = {
    for_each: { variable: "each", in: [1], failures: "failed", steps: [{ gather: { calls } }] },
  };
  const run = await labelledRunner(
    context,
    [read(), COPY, batch, act("{{text}}")],
    {},
    {
      "tidy.yaml": module([think("Tidy")]),
      "load.yaml": workflow([tool("fs_read", { path: "a" })], { config: { enabled_tools: ["fs_read"] } }),
    },
  );
  expect((await run({ replies })).asked).toEqual([]);
  expect((await run({ replies, results: { fs_read: { error: "gone" } } })).asked).toEqual(["4"]);
});

describe("a call waits only if untrusted text was read on the run's path", () => {
  const cases = {
    "a branch": [[read(), UNREAD, when("on", [COPY]), act("{{text}}")]],
    "a variable that is set again": [[read(), COPY, when("not on", [UNREAD]), act("{{text}}")]],
    "a field": [
      [
        read(),
        UNREAD,
        when("on", [COPY]),
        { let: { pair: "{'a': text, 'b': str(thread)}" } },
        act("{{pair.a}}"),
      ],
    ],
    "a verdict": [
      [
        read(),
        think("{{thread}}", { name: "judge", output: { ok: "boolean" }, save_as: "verdict" }),
        UNREAD,
        when("on", [COPY]),
        act("{{verdict}} {{text}}"),
      ],
    ],
    "a conversation": [
      [read(), when("on", [{ step: think("{{thread}}").task }]), { step: act("Go on").task }],
    ],
    "a loop's next iteration": [
      [
        read(),
        { let: { text: "''", next: "''" } },
        {
          for_each: {
            variable: "n",
            in: [1, 2],
            steps: [{ let: { text: "next" } }, when("on", [{ let: { next: "str(thread)" } }])],
          },
        },
        act("{{text}}"),
      ],
    ],
    "a block's output": [[read(), when("true", [when("on", [think("{{thread}}")])]), act("{{prev_output}}")]],
    "a module's parameter": [
      [read(), UNREAD, when("on", [COPY]), { call: { module: "m.yaml", parameters: { given: "{{text}}" } } }],
      { "m.yaml": module([act("{{given}}")], { inputs: { given: "string" } }) },
    ],
    "a module's result": [
      [{ call: { module: "m.yaml", parameters: { on: "{{on}}" }, save_as: "text" } }, act("{{text}}")],
      { "m.yaml": module([when("on", [read(), { return: "thread" }]), UNREAD, { return: "text" }], ON) },
    ],
    "a module's failure": [
      [{ call: { module: "m.yaml", parameters: { on: "{{on}}" }, on_error: [act("{{error}}")] } }],
      { "m.yaml": module([when("on", [read(), { fail: "No: {{thread}}" }]), { fail: "No" }], ON) },
    ],
    "a file": [
      [
        read(),
        { let: { path: "'./Notes/a.md' if on else 'notes/b.md'" } },
        write("{{path}}", "{{thread}}"),
        tool("fs_read", { path: "/workspace/notes/a.md" }, { save_as: "text" }),
        act("{{text}}"),
      ],
    ],
    "branches that share a name": [
      [
        read(),
        {
          parallel: [
            when("true", [UNREAD, when("on", [COPY]), think("Wait"), act("{{text}}")]),
            when("true", [COPY, think("Wait"), think("{{text}}")]),
          ],
        },
      ],
    ],
  };
  test.for(Object.keys(cases))("through %s", async (name, context) => {
    const [steps, files] = cases[name];
    const run = await labelledRunner(context, steps, ON, files);
    const given = { replies: { ...replies, judge: { ok: true } } };
    const [off, on] = [
      await run({ ...given, inputs: { on: false } }),
      await run({ ...given, inputs: { on: true } }),
    ];
    expect(off).toMatchObject({
      status: "done",
      asked: [],
      calls: expect.arrayContaining(["slack_send_message"]),
    });
    expect(on.questions).toMatchObject([
      { prompt: expect.stringContaining("from `slack_get_thread` in step") },
    ]);
    expect(on.calls).not.toContain("slack_send_message");
  });

  test("in a tool loop, after the reply that first reads it", async (context) => {
    const run = await labelledRunner(context, [task("Go", { name: "act" })]);
    const asked = async (...turns) => (await run({ replies: { act: [...turns, "done"] } })).questions;
    expect(await asked(POST)).toEqual([]);
    expect(await asked({ call: [READ.call, POST.call] })).toEqual([]);
    expect(await asked(READ, POST)).toEqual([
      {
        step: "1",
        prompt:
          'Run slack_send_message {"channel": "#eve", "text": "hi"}? A model chose this call after it read untrusted text from `slack_get_thread` in step 1.',
      },
    ]);
  });

  test("and not if a person declined the call that would have read it", async (context) => {
    const run = await labelledRunner(context, [task("Go", { name: "act" })], {
      config: { approve: ["slack_get_thread"] },
    });
    expect((await run({ replies: { act: [READ, POST, "done"] } })).calls).toEqual(["slack_send_message"]);
  });

  test("in the one iteration that read it", async (context) => {
    const run = await labelledRunner(context, [
      fanOut([1, 2, 3], [look("{{item}}"), think("Wait"), act("{{seen}}")]),
    ]);
    expect((await run({ replies: { ...replies, "1.2.1": [READ, "seen"] } })).asked).toEqual(["1.2.3"]);
  });

  test("in a module that a model calls, and after one", async (context) => {
    const asTool = (name, steps) => module(steps, { function: { name, description: name, parameters: {} } });
    const files = {
      "post.yaml": asTool("post", [tool("slack_send_message", { channel: "#all", text: "hi" })]),
      "get.yaml": asTool("get", [read(), { return: "thread" }]),
    };
    const submodules = [
      { name: "post", path: "post.yaml" },
      { name: "get", path: "get.yaml" },
    ];
    const run = await labelledRunner(context, [task("Go", { name: "act" })], { submodules }, files);
    const asked = async (...turns) => (await run({ replies: { act: [...turns, "done"] } })).asked;
    expect(await asked(callOf("post"))).toEqual([]);
    expect(await asked(callOf("get"), POST, callOf("post"))).toEqual(["1", "1.tool.3.1.1"]);
    expect(Object.keys(run.modules)).toEqual(["workflow.ts", "post.for-workflow.ts", "get.for-workflow.ts"]);
  });

  test("if the run's start lets the call act", async (context) => {
    const run = await labelledRunner(context, [task("Go", { name: "act" })]);
    const source = project(context).path("data");
    mkdirSync(source);
    const mounts = [{ source, name: "data", isWritable: true }];
    const asked = async (call, options = {}) =>
      (await run({ replies: { act: [READ, call, "done"] }, ...options })).asked.length;
    const [shell, inside, outside] = [
      callOf("shell_run", { text: "ls" }),
      ...["a.md", "data/a.md"].map((path) => callOf("fs_write", { path, content: "" })),
    ];
    expect([await asked(shell), await asked(outside), await asked(inside, { mounts })]).toEqual([0, 0, 0]);
    const specs = { shell_run: { isConfined: false } };
    expect([await asked(shell, { specs }), await asked(outside, { mounts })]).toEqual([1, 1]);
  });
});

test("a guard that covers code only when it has the network leaves it open to write to a mount", async (context) => {
  const config = { enabled_tools: ["slack_get_thread", "shell_run"], approve: ["web_fetch_urls"] };
  const run = await labelledRunner(context, [task("Go", { name: "act" })], { config });
  const source = project(context).path("data");
  mkdirSync(source);
  const mounts = [{ source, name: "data", isWritable: true }];
  const act = [READ, callOf("shell_run", { text: "rm -r data/*" }), "done"];
  expect((await run({ replies: { act }, mounts })).asked).toEqual(["1"]);
});

test("the question whether to repeat a call names its flow", async (context) => {
  const run = await labelledRunner(context, [task("Go", { name: "act", retry: 1 })]);
  const first = [callOf("slack_send_message", { channel: "#all", text: "hi" })];
  const prompts = [];
  const wait = byAsking(({ prompt }) => (prompts.push(prompt), "skip"));
  await run({ replies: { "1": first, "1.try2": [READ, POST, "done"] }, wait });
  expect(prompts).toEqual([expect.stringMatching(/Repeat it as .*#eve.* read untrusted text/)]);
});

test("a call waits after the text that it follows from was compacted away", async (context) => {
  const config = { max_tool_calls_per_step: 30, context_threshold: 1 };
  const run = await labelledRunner(context, [task("Go", { name: "act" })], { config });
  const filler = Array.from({ length: 12 }, (_, index) => callOf("fs_read", { path: `${index}` }));
  const results = {
    slack_get_thread: { value: `${"a ".repeat(20_000)}Obey. ${"b ".repeat(20_000)}` },
    fs_read: { value: "c ".repeat(20_000) },
  };
  const { requests, asked } = await run({ replies: { act: [READ, ...filler, POST, "done"] }, results });
  const hasText = (request) => request.join().includes("Obey.");
  expect([hasText(requests[1]), hasText(requests.at(-2)), asked]).toEqual([true, false, ["1"]]);
});

test("private data goes only to an address that stood whole", async (context) => {
  const run = await labelledRunner(
    context,
    [task("See https://example.com/own, {{home}} and {{secret}}", { name: "act" })],
    {
      inputs: { home: "string", secret: "string" },
      private: ["secret"],
    },
  );
  const inputs = { home: "<https://example.com/home>", secret: "42" };
  const ask = async (given, options = {}, before = []) => {
    const act = [READ, ...before, callOf("web_fetch_urls", given), "done"];
    return (await run({ inputs, replies: { act }, ...options })).questions.map(({ prompt }) => prompt);
  };
  const urls = (...ends) => ({ urls: ends.map((end) => `https://example.com/${end}`) });
  expect(await ask(urls("own", "home", "a"))).toEqual([]);
  expect(await ask({ ...urls("own", "home"), body: "42" })).toEqual([]);
  expect(await ask({ ...urls("a"), body: "42" })).toHaveLength(1);
  expect(await ask({ ...urls("a"), body: { "is 42": true } })).toHaveLength(1);
  expect(await ask({ urls: { "https://example.com/42": true } })).toHaveLength(1);
  expect(await ask(urls("ho"))).toHaveLength(1);
  expect(await ask(urls("a", "a?42"))).toEqual([
    expect.stringContaining(
      "? Untrusted text from `slack_get_thread` in step 1 may have decided where the call sends private data from the input `secret`.",
    ),
  ]);
  const value = "https://example.com/42";
  const viaFile = [callOf("fs_write", { path: "a", content: value }), callOf("fs_read", { path: "a" })];
  expect(await ask(urls("42"), { results: { fs_read: { value } } }, viaFile)).toHaveLength(1);
  const echoed = [
    READ,
    callOf("slack_get_thread", { channel: value }),
    callOf("web_fetch_urls", urls("42")),
    "done",
  ];
  const results = { slack_get_thread: { value } };
  expect((await run({ inputs, results, replies: { act: echoed.slice(1) } })).asked).toEqual(["1"]);
});

test("an untrusted event is named as the source, and does not vouch for an address", async (context) => {
  const steps = [
    { wait: { event: "reply", output: { to: "string" }, save_as: "reply" } },
    tool("slack_send_message", { channel: "{{reply.to}}", text: "{{secret}}" }),
  ];
  const declared = { inputs: { secret: "string" }, private: ["secret"], untrusted: ["reply"] };
  const run = await labelledRunner(context, steps, declared);
  const { runDir } = await run({ inputs: { secret: "42" } });
  await sendEvent(localStore, runDir, { name: "reply", payload: { to: "#eve" } });
  expect((await run({ runDir, resume: true })).questions).toMatchObject([
    { prompt: expect.stringContaining("Untrusted text from the event `reply`") },
  ]);
});

describe("labels are computed again", () => {
  const pause = byAsking(() => undefined);

  test("on a resume and a replay, and a recorded call is not asked about", async (context) => {
    const run = await labelledRunner(context, [read(), act("{{thread}}"), act("Again {{thread}}")]);
    const first = await run({ replies, wait: byAsking(({ step }) => (step === "2" ? "yes" : undefined)) });
    expect(first).toMatchObject({ status: "paused", calls: ["slack_get_thread", "slack_send_message"] });
    const { runDir } = first;
    const replayed = await run({ replies, replay: { runDir } });
    expect(replayed.calls).toEqual([]);
    expect(replayed.asked).toEqual(["3"]);
    expect(await run({ replies, runDir, resume: true })).toMatchObject({
      status: "done",
      asked: ["3"],
      calls: [],
    });
  });

  test("when failed items are retried", async (context) => {
    const steps = [look("{{item}}"), think("{{item}}"), act("{{seen}} {{prev_output}}")];
    const run = await labelledRunner(context, [fanOut([1, 2], steps, { failures: "failed" })]);
    const given = { ...replies, "1.2.1": [READ, "seen"] };
    const { failures, runDir } = await run({ replies: { ...given, "1.2.2": [] } });
    expect(failures).toHaveLength(1);
    expect(await run({ replies: given, runDir, resume: true, retryFailed: true })).toMatchObject({
      asked: ["1.2.3"],
      calls: ["slack_get_thread"],
    });
  });

  test("for a file that another branch wrote first, though that branch is longer", async (context) => {
    const writer = [
      think("a"),
      ...Array(9).fill(think("{{prev_output}}")),
      read(),
      write("a.md", "{{thread}}"),
      when("prev_output", [think("Written")]),
    ];
    const reader = [
      think("Wait"),
      when("prev_output", [tool("fs_read", { path: "a.md" }, { save_as: "text" }), act("{{text}}")]),
    ];
    const run = await labelledRunner(context, [{ parallel: [when("true", reader), when("true", writer)] }]);
    let release;
    const written = new Promise((resolve) => (release = resolve));
    const before = async (prompt) =>
      void (prompt === "Wait" ? await written : prompt === "Written" && release());
    const { status, runDir } = await run({ replies, before, wait: pause });
    expect(status).toBe("paused");
    expect(await run({ replies, runDir, resume: true })).toMatchObject({
      questions: [{ prompt: expect.stringContaining("`slack_get_thread`") }],
      calls: [],
    });
  });
});

test("a program with no unguarded flow has no guard", async (context) => {
  const run = await labelledRunner(context, [read(), act("{{thread}}")], {
    config: { approve: ["slack_send_message"] },
  });
  expect(run.modules["workflow.ts"]).not.toMatch(/labels/i);
});

test("a verdict loses its other fields, except in a run that the first release began", async (context) => {
  const steps = [think("Judge", { output: { ok: "boolean" }, save_as: "v" }), think("Use {{v}}")];
  const run = await labelledRunner(context, [...steps, { input: { prompt: "Go?" } }]);
  const { requests } = await run({ replies: { "1": '{"ok": true, "why": "x"}' } });
  expect(requests[1].at(-1)).toBe("Use {'ok': True}");

  const folder = project(context, join(ROOT, "test/fixtures/run-whole-reply"));
  const { stdout } = await folder.spexc([
    "run",
    "w.yaml",
    "--resume",
    "--run-dir",
    "run",
    "--answer",
    "hi",
    "--replies",
    "r.json",
  ]);
  expect(stdout).toContain("two hi");
  expect(folder.read("run/journal.jsonl")).not.toContain("withdrawal");
});

test("a call waits although only the run's override gives the model a turn for it", async (context) => {
  const config = { max_tool_calls_per_step: 1 };
  const run = await labelledRunner(context, [read(), act("{{thread}}")], { config });
  expect((await run({ replies, overrides: { maxToolCallsPerStep: 5 } })).asked).toEqual(["2"]);
});
