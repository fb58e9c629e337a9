import { existsSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { assistantMessage, defineWorkflow, Run, storeMessage } from "../../../runtime/core/index.js";
import { readInlineCall, usesForbiddenGit } from "../../../runtime/core/steps/inline-calls.js";
import { expectSameWhenJournaled } from "../../support/crashes.js";
import { lastText } from "../../support/model-server.js";
import { needs } from "../../support/processes.js";
import { project, workflow } from "../../support/project.js";

const TOKEN = "COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT";
const fence = (body, tag = "bash") => `\`\`\`${tag}\n${body}\n\`\`\``;
const call = (name, given = {}) => ({ name, arguments: given });
const write = (path, content = "x") => call("fs_write", { path, content });
const echoModule = (name) =>
  workflow([{ set_variable: { name: "said", value: "{{text}}" } }], {
    function: { name, parameters: ["text"], return: "said" },
  });

/** Runs one task against a model that gives these replies in order. `told` is what it heard after each. */
async function play(
  context,
  replies,
  {
    config = {},
    task = {},
    steps = [{ task: { instruction: "Go", ...task } }],
    modules = [] as string[],
    files = {},
  } = {},
) {
  const folder = project(context, {
    "workflow.yaml": workflow(steps, { config, submodules: modules.map((name) => `${name}.yaml`) }),
    ...Object.fromEntries(modules.map((name) => [`${name}.yaml`, echoModule(name)])),
    ...files,
  });
  const ended = await folder.run((_, index) => replies[index] ?? replies.at(-1), {
    args: ["--run-dir", "run"],
  });
  const has = (name) => existsSync(folder.path(`run/workspace/${name}`));
  return { ...ended, has, told: ended.requests.slice(1).map(lastText) };
}

/** Runs a task on a host whose tools the test plays, with these calls in each turn. Gives the last request's messages. */
async function onTools(turns, tool, options = {}) {
  let messages;
  const performers = {
    tool,
    toolbox: async () => ["read", "write"].map((name) => ({ name, readOnly: name === "read" })),
    async model({ request }) {
      messages = request.messages.map(storeMessage);
      const calls = turns.shift()?.map((name, id) => ({ id, name, arguments: "{}" }));
      return { message: assistantMessage("", calls) };
    },
  };
  const outcomes = new Map();
  const host = {
    perform: (effect) => outcomes.set(effect.key, performers[effect.kind](effect)).get(effect.key),
    recordedFailure: () => undefined,
    contextWindow: () => 1e6,
    report: () => {},
    overrides: {},
  };
  const going = defineWorkflow({ name: "test", goal: "Go" }, (run) => run.task("1", "Go", options));
  const result = await going(Run.on(host), {});
  const called = [...outcomes].filter(([key]) => /#\d+\.\d/.test(key)).map(([, outcome]) => outcome);
  await expectSameWhenJournaled(going, { result }, { inputs: {}, env: {} }, ({ key }) => outcomes.get(key), {
    list: performers.toolbox,
    call: () => called.shift(),
  });
  return messages;
}

const results = ({ messages }) =>
  messages.filter(({ role }) => role === "tool").map(({ content }) => content);

describe.concurrent("native calls", () => {
  const config = { enabled_tools: ["fs_write", "fs_read"] };

  test("a result is JSON, and a failed, forbidden or garbled call is an error that the loop survives", async (context) => {
    const calls = [
      call("echo", { text: "é" }),
      call("fs_read", { path: "missing" }),
      call("shell_run", { text: "touch a" }),
      call("fs_write", '{"path": "a", "content": '),
      call("echo", {}),
    ];
    const { result, requests, has } = await play(context, [{ call: calls }, "Done"], {
      config,
      modules: ["echo"],
    });
    expect(results(requests[1])).toEqual(['"\\u00e9"', ...Array(4).fill(expect.stringMatching(/^error: /))]);
    expect(requests[1].messages[2].tool_calls[3].function.arguments).toBe("{}");
    expect([result, has("a")]).toEqual(["Done", false]);
  });

  test("a read after a write sees it, and one before does not", async (context) => {
    const read = call("fs_read", { path: "a" });
    const { requests } = await play(context, [{ call: [read, write("a", "new"), read, read] }, "Done"], {
      config,
    });
    expect(results(requests[1]).map((each) => each.includes("new"))).toEqual([false, false, true, true]);
  });

  test("a tool that is named when none is offered is refused, and stays out of the history", async (context) => {
    const steps = [{ step: { instruction: "One" } }, { step: { instruction: "Two" } }];
    const { requests, has, told } = await play(context, [{ call: write("a") }, "First", "Second"], { steps });
    expect([told[0].startsWith("error:"), has("a")]).toEqual([true, false]);
    expect(requests[2].messages.slice(1).map(({ content }) => content)).toEqual(["One", "First", "Two"]);
  });

  test("a step that fails leaves no unanswered question", async (context) => {
    const failing = { instruction: "One", on_error: [{ set_variable: { name: "failed", value: true } }] };
    const steps = [{ step: failing }, { step: { instruction: "Two" } }];
    const { requests } = await play(context, [{ call: write("a") }, { status: 400 }, "Second"], {
      steps,
      config,
    });
    expect(requests[2].messages.slice(1)).toEqual([{ role: "user", content: "Two" }]);
  });

  test("calls past the 32nd in a reply are refused", async (context) => {
    const calls = Array.from({ length: 33 }, (_, index) => write(`f${index + 1}`));
    const { has, told } = await play(context, [{ call: calls }, "Done"], { config });
    expect([has("f32"), has("f33"), told[0]]).toEqual([true, false, expect.stringContaining("not run")]);
  });

  test("each guarded call of a reply has its own question at once", async (context) => {
    const { code, stderr, has } = await play(context, [{ call: [write("a"), write("b"), write("c")] }], {
      config: { ...config, approve: ["fs_write"] },
    });
    expect([code, has("a")]).toEqual([3, false]);
    for (const id of ["1#1.1", "1#1.2", "1#1.3"]) expect(stderr).toContain(id);
  });

  test("reads that are neighbours run together, and anything else runs alone", async () => {
    let running = 0;
    const company = [];
    await onTools([["read", "read", "write", "write", "read"]], async () => {
      company.push((running += 1));
      await setImmediate();
      running -= 1;
      return { value: null };
    });
    expect(company).toEqual([1, 2, 1, 1, 1]);
  });

  test.for([
    [{}, ["2", "3", "4", "5"]],
    [{ visionMaxHistory: 1 }, ["5"]],
    [{ visionAutoScreenshot: false }, []],
  ])("with %j, the screenshots %j are still shown", async ([options, shown]) => {
    let count = 0;
    const turns = [["write", "write"], ["write"], ["write", "write"]];
    const messages = await onTools(
      turns,
      async () => ({ value: null, images: [`${(count += 1)}`] }),
      options,
    );
    const images = messages.flatMap(({ content }) =>
      Array.isArray(content) ? content[0].image_url.url : [],
    );
    expect(images).toEqual(shown);
    expect(messages.slice(2, 5).map(({ role }) => role)).toEqual(["assistant", "tool", "tool"]);
  });

  test("a hidden submodule is not offered, but can be called", async (context) => {
    const { requests, told } = await play(context, [{ call: call("echo", { text: "hi" }) }, "Done"], {
      config: { ...config, expose_submodules_as_tools: false },
      modules: ["echo"],
    });
    expect(requests[0].tools.map((tool) => tool.function.name).toSorted()).toEqual(["fs_read", "fs_write"]);
    expect(told).toEqual(['"hi"']);
  });
});

describe.concurrent("limits", () => {
  const looping = { call: write("a") };

  test.for<[object, boolean[], boolean]>([
    [{ max_tool_calls_per_step: 3 }, [true, true, false], true],
    [{ max_tool_calls_per_step: 1 }, [false], true],
    [{ max_tool_calls_per_step: 0 }, [false], false],
    [{ max_tokens_per_step: 10 }, [true, true, false], true],
  ])("under %j the last request allows no call", async ([limit, offers, isHinted], context) => {
    const replies = [...offers.slice(1).map(() => looping), "Answer"];
    const { result, requests } = await play(context, replies, {
      config: { enabled_tools: ["fs_write"], ...limit },
    });
    expect(requests.map(({ tool_choice }) => tool_choice === "auto")).toEqual(offers);
    expect(lastText(requests.at(-1)).includes("final answer")).toBe(isHinted);
    expect(result).toBe("Answer");
  });

  test("a model that never stops calling fails the step", async (context) => {
    const config = { enabled_tools: ["fs_write"], max_tool_calls_per_step: 2 };
    const { code, stderr } = await play(context, [looping], { config });
    expect([code, stderr]).toEqual([1, expect.stringContaining("keeps calling tools")]);
  });

  test("a long reply is not cut", async (context) => {
    const text = "word ".repeat(500).trim();
    expect((await play(context, [text], { config: { max_tokens_per_step: 10 } })).result).toBe(text);
  });
});

describe.concurrent("inline calls", () => {
  const shell = { enable_inline_tool_calls: true, enabled_tools: ["shell_run", "fs_write"] };
  const inShell = (context, replies, config = {}, rest = {}) => {
    needs(context, "bwrap");
    return play(context, replies, { config: { ...shell, ...config }, ...rest });
  };

  test.for([
    [fence("ls", ""), call("shell_run", { text: "ls" })],
    [fence("ls", "ZSH"), call("shell_run", { text: "ls" })],
    [fence('look({"at": "a"})'), call("look", { at: "a" })],
    [fence("look(at='x=1', deep=True)"), call("look", { at: "x=1", deep: true })],
    [fence("other(1)"), call("shell_run", { text: "other(1)" })],
    [fence('{"at": 1}', "json"), call("json", { at: 1 })],
    [
      fence("at=a b\r\ncount: 3\r\nid: 2507.08870", "look"),
      call("look", { at: "a b", count: 3, id: "2507.08870" }),
    ],
    [
      fence("text: |\n  a: 1\n\n    b\nnext: |-\n  c", "look"),
      call("look", { text: "a: 1\n\n  b\n", next: "c" }),
    ],
    [
      fence("at:\n  - a\n  - n: 1\n    m: 2\nin:\n  x: true", "look"),
      call("look", { at: ["a", { n: 1, m: 2 }], in: { x: true } }),
    ],
    ["````bash\necho '```'\n````", call("shell_run", { text: "echo '```'" })],
  ])("%j is a call", ([reply, request]) => {
    expect(readInlineCall(reply, (name) => name === "look").request).toEqual(request);
  });

  test.for([
    ["git diff && git add -A; git status", false],
    ["git -C repo --no-pager log -3", false],
    ["echo git checkout", false],
    ["git log --all", true],
    ["ls | git checkout main", true],
    ["echo $(git reflog)", true],
    ["GIT_PAGER=cat /usr/bin/git branch", true],
    ["if true; then git stash; fi", true],
  ])("git in %j is forbidden: %s", ([command, isForbidden]) =>
    expect(usesForbiddenGit(command)).toBe(isForbidden),
  );

  test("only the first fence runs, and its result is a user's message", async (context) => {
    const first = `Look. ${fence("echo one; exit 3")}`;
    const replies = [`${first} And ${fence("touch b")}`, fence("print(6 * 7)", "python"), "Done"];
    const { requests, told, has, result } = await inShell(context, replies);
    expect(requests[1].messages.slice(2)).toEqual([
      { role: "assistant", content: first },
      { role: "user", content: expect.stringMatching(/<returncode>3<\/returncode>\n<output>\none/) },
    ]);
    expect([told[1], has("b"), result]).toEqual([expect.stringContaining("42"), false, "Done"]);
  });

  test("code_path is where a command runs", async (context) => {
    const steps = [
      { tool: { name: "fs_write", arguments: { path: "repo/a", content: "x" } } },
      { set_variable: { name: "code_path", value: "/workspace/repo" } },
      { task: { instruction: "Go" } },
    ];
    expect((await inShell(context, [fence("touch b"), "Done"], {}, { steps })).has("repo/b")).toBe(true);
  });

  test("a fence is plain text unless inline calls are on", async (context) => {
    const { result, has } = await inShell(context, [fence("touch a")], { enable_inline_tool_calls: false });
    expect([result, has("a")]).toEqual([fence("touch a"), false]);
  });

  test("an odd number of fence marks runs nothing", async (context) => {
    const { told, has } = await inShell(context, ["```bash\ntouch a", fence("touch a; echo '```'"), "Done"]);
    expect([...told.map((text) => text.includes("never closed")), has("a")]).toEqual([true, true, false]);
  });

  test.for([true, false])("with inline_tool_calls_only %s, a native call", async (isOnly, context) => {
    const { has, told } = await inShell(context, [{ call: write("a") }, "Done"], {
      inline_tool_calls_only: isOnly,
    });
    expect([has("a"), told[0].includes("fenced code block")]).toEqual([!isOnly, isOnly]);
  });

  test.for([true, false])(
    "with allow_inline_tools_without_enable %s, a filtered shell",
    async (allows, context) => {
      const config = { enabled_tools: [], allow_inline_tools_without_enable: allows };
      const replies = [
        fence("touch a"),
        fence("path: b\ncontent: x", "fs_write"),
        { call: call("shell_run", { text: "touch c" }) },
        "Done",
      ];
      const { has, result } = await inShell(context, replies, config);
      expect([has("a"), has("b"), has("c"), result]).toEqual([allows, false, false, "Done"]);
    },
  );

  test("swebench_mode demands a THOUGHT and filters git, in the author's words", async (context) => {
    const replies = [
      `${fence("touch a")} THOUGHT`,
      `THOUGHT ${fence("git checkout main; touch b")}`,
      `THOUGHT ${fence("touch c")}`,
      "Done",
    ];
    const config = {
      swebench_mode: true,
      thought_missing_message: "Think first",
      thought_footer_message: "Keep thinking",
    };
    const { told, has } = await inShell(context, replies, config);
    expect(told).toEqual([
      "Think first",
      expect.stringContaining("Only git diff"),
      expect.stringMatching(/Keep thinking$/),
    ]);
    expect(["a", "b", "c"].map(has)).toEqual([false, false, true]);
  });

  test("its two parts can be switched off", async (context) => {
    const config = { swebench_mode: true, require_thought_section: false, enable_git_filtering: false };
    expect((await inShell(context, [fence("git branch; touch a"), "Done"], config)).has("a")).toBe(true);
  });

  test.for([
    [true, "early"],
    [false, "Done"],
  ])("with stop_on_return %s, RETURN: gives %j", async ([stops, wanted], context) => {
    const replies = [fence("echo; echo RETURN: early"), "Done"];
    expect((await inShell(context, replies, { stop_on_return: stops })).result).toBe(wanted);
  });

  test("in a module RETURN: always ends the step, before the reply's later calls", async (context) => {
    const inner = workflow([{ task: { instruction: "Go" } }], {
      config: { enabled_tools: ["fs_write"] },
      submodules: ["echo.yaml"],
    });
    const { result, has } = await play(
      context,
      [{ call: [call("echo", { text: "RETURN: early" }), write("a")] }],
      {
        steps: [{ call: { module: "inner.yaml" } }],
        files: { "inner.yaml": inner, "echo.yaml": echoModule("echo") },
      },
    );
    expect([result, has("a")]).toEqual(["early", false]);
  });

  test("the submit token in a command ends the step", async (context) => {
    const { result, requests } = await inShell(context, [fence(`echo ${TOKEN}`)]);
    expect([result, requests.length]).toEqual([TOKEN, 1]);
  });

  const submitting = { require_submodule_submit: true, submit_reminder_message: "Submit it" };

  test("with require_submodule_submit only the submodule can submit", async (context) => {
    const replies = [fence(`echo ${TOKEN}`), "Finished", fence(`text: ${TOKEN}`, "submit_changes")];
    const { result, told } = await inShell(context, replies, submitting, { modules: ["submit_changes"] });
    expect([result, ...told]).toEqual([TOKEN, expect.stringContaining("not allowed"), "Submit it"]);
  });

  test("a step that will not submit is reminded three times", async (context) => {
    const { result, told } = await inShell(context, ["Finished"], submitting, {
      modules: ["submit_changes"],
    });
    expect([result, ...told]).toEqual(["Finished", "Submit it", "Submit it", "Submit it"]);
  });
});

describe.concurrent("typed output", () => {
  const formatOf = ({ response_format: format }) => format?.json_schema;

  test.for([
    [{ n: "integer", "note?": "string" }, '{"n": 1, "note": null}', { n: 1 }, true],
    ["number[]", '{"value": [1, 2]}', [1, 2], true],
    ["low | high", '{"value": "low"}', "low", true],
    ["string", "Plain text", "Plain text", true],
    [{ value: "string" }, fence('{"value": "kept"}', "json"), { value: "kept" }, true],
    [{ rows: [{ cell: "any" }] }, '{"rows": [{"cell": [true]}]}', { rows: [{ cell: [true] }] }, false],
    ["any", '{"value": {"a": null}}', { a: null }, false],
  ])("%j is read from %j", async ([output, reply, wanted, strict], context) => {
    const { result, requests } = await play(context, [reply], { task: { output } });
    expect(result).toEqual(wanted);
    expect(requests.map(formatOf)).toMatchObject([
      { strict, schema: { type: "object", additionalProperties: false } },
    ]);
  });

  const task = { output: { n: "integer" } };

  test("a wrong reply is asked for again with the error, twice at most", async (context) => {
    const repaired = await play(context, ['{"n": "many"}', '{"n": 2}'], { task });
    expect([repaired.result, repaired.told]).toEqual([
      { n: 2 },
      [expect.stringMatching(/n: expected integer/)],
    ]);
    const hopeless = await play(context, ["No"], { task });
    expect([hopeless.code, hopeless.requests.length]).toEqual([1, 3]);
  });

  test("a broken contract is repaired too", async (context) => {
    const { result, told } = await play(context, ["3", "9"], { task: { save_as: "n", ensures: "n > 5" } });
    expect([result, told]).toEqual(["9", [expect.stringContaining("n > 5")]]);
  });

  test.for<[string, object, string[], boolean[]]>([
    ["needs no further call if the answer fits", {}, ['{"n": 2}'], [false, false]],
    ["is asked for apart if it does not", {}, ["Two", '{"n": 2}'], [false, false, true]],
    ["goes with the last request at a limit", { max_tool_calls_per_step: 2 }, ['{"n": 2}'], [false, true]],
  ])("after tools, the type %s", async ([, limit, replies, formats], context) => {
    const config = { enabled_tools: ["fs_write"], ...limit };
    const { result, requests } = await play(context, [{ call: write("a") }, ...replies], { task, config });
    expect(result).toEqual({ n: 2 });
    expect(requests.map((request) => [Boolean(formatOf(request)), request.tool_choice === "auto"])).toEqual(
      formats.map((isTyped) => [isTyped, !isTyped]),
    );
  });
});

test("model_kwargs cannot replace what the runtime decides, and may hold the temperature", async (context) => {
  const model_kwargs = {
    model: "other",
    tool_choice: "none",
    n: 3,
    thinking: { type: "enabled", temperature: 0.5 },
  };
  const [request] = (await play(context, ["ok"], { config: { model_kwargs } })).requests;
  expect(request).toMatchObject({ model: "gpt-5.4-mini", temperature: 0.5 });
  expect([request.thinking, request.n, request.tool_choice]).toEqual([
    { type: "enabled" },
    undefined,
    undefined,
  ]);
});
