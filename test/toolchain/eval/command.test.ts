import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { serviceAddressesIn } from "../../../toolchain/eval/fingerprints.js";
import { newPage } from "../../support/browser.js";
import { lastText } from "../../support/model-server.js";
import { execute, needs, SPEXC } from "../../support/processes.js";
import { project, workflow } from "../../support/project.js";
import { until } from "../../support/waiting.js";
import { ASK, doubles, doubling, evaluation, jsonLines } from "./support.js";

const ARGS = ["ask.yaml", "d.jsonl"];

test("modes and models are compared, and none is shown the expected answer", async (context) => {
  const rows = [1, 2, 3, 4].map((n) => ({
    question: `Item ${n}`,
    answer: `secret-${n}`,
    hint: `hidden-${n}`,
  }));
  const source = workflow(
    [
      { call: { module: "part.yaml", parameters: { text: "{{question}}" } } },
      { task: { instruction: "Tidy {{prev_output}}" } },
    ],
    { inputs: { question: "string" }, config: { temperature: 0.5 } },
  );
  const part = workflow([{ task: { instruction: "Ponder {{text}}" } }], { inputs: { text: "string" } });
  const { start, requests, read } = await evaluation(
    context,
    { "ask.yaml": source, "part.yaml": part, "d.jsonl": jsonLines(rows) },
    (body) => {
      const [item, n] = /Item (\d)/.exec(lastText(body));
      if (lastText(body).startsWith("Ponder")) return item;
      const answer = body.model === "gpt-4.1" || n === "1" ? `secret-${n}` : "no idea";
      return lastText(body).startsWith("Tidy") ? answer : `Thinking.\n<answer>${answer}</answer>`;
    },
  );
  const { code, stdout, stderr } = await start([...ARGS, "--mode", "all", "--model", "gpt-4.1,gpt-4.1-mini"]);
  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(/^workflow +gpt-4.1 +100.0% +51.0 to 100.0 +4\/4 +0 +8 +120 +\$0.0005 /m);
  expect(stdout).toMatch(/^react +gpt-4.1-mini +25.0% +4.6 to 69.9 +-75.0 \(.*\) +1\/4 +0 +4 +60 /m);
  expect(stdout).toContain("best model to the worst: workflow 75.0, cot 75.0, react 75.0.");
  expect(stderr).toContain("24/24");
  expect(JSON.parse(read(".spexc/evals/ask/report.json")).arms.map(({ right }) => right)).toEqual([
    4, 1, 4, 1, 4, 1,
  ]);

  expect(JSON.stringify(requests)).not.toMatch(/secret|hidden/);
  expect(requests.every(({ temperature }) => temperature === 0.5)).toBe(true);
  const baselines = requests.map(lastText).filter((text) => text.startsWith("Goal: Pass the test"));
  expect(baselines).toHaveLength(16);
  expect(
    baselines.filter((text) => text.includes("Tidy {{prev_output}}") && text.includes("Ponder {{text}}")),
  ).toHaveLength(8);
  expect(baselines.filter((text) => text.includes("step by step") && !text.includes("Tidy"))).toHaveLength(8);
});

test("ReAct has the workflow's tools and guards, and chain of thought has no tools", async (context) => {
  const source = workflow([{ call: { module: "part.yaml", parameters: { text: "{{question}}" } } }], {
    inputs: { question: "string" },
  });
  const part = workflow([{ task: { instruction: "{{text}}" } }], {
    inputs: { text: "string" },
    config: { enabled_tools: ["fs_write"], approve: ["fs_write"] },
  });
  const call = { name: "fs_write", arguments: { path: "a.txt", content: "a" } };
  const { evaluate, requests, spexc } = await evaluation(
    context,
    { "ask.yaml": source, "part.yaml": part, "d.jsonl": doubles(1) },
    ({ tools, messages }) => (tools && messages.length === 2 ? { call } : "<answer>2</answer>"),
  );
  const args = [...ARGS, "--mode", "cot,react", "--concurrency", "1"];
  const { code, report } = await evaluate(args);
  expect(requests.map(({ tools }) => tools?.map((tool) => tool.function.name))).toEqual([
    undefined,
    ["fs_write"],
  ]);
  const [, waiting] = report.items[0].trials;
  expect([code, report.isComplete, waiting.status, waiting.score]).toEqual([3, false, "unfinished", 0]);
  expect(waiting.message).toContain("spexc runs answer");
  await spexc(["runs", "answer", waiting.runDir, "yes"]);
  expect((await evaluate(args)).report.arms.map(({ right }) => right)).toEqual([1, 1]);
  expect(requests).toHaveLength(3);
});

test("the workflow's own functions serve it and ReAct", async (context) => {
  const source = workflow([{ task: { instruction: "{{question}}" } }], {
    inputs: { question: "string" },
    tools: ["twice.ts"],
    config: { enabled_tools: ["twice"] },
  });
  const code =
    "/** Doubles a number. */\nexport function twice({ n }: { n: number }): number { return 2 * n; }";
  const { evaluate } = await evaluation(
    context,
    { "ask.yaml": source, "twice.ts": code, "d.jsonl": doubles(2) },
    (body) =>
      body.messages.length > 2
        ? lastText(body)
        : { call: { name: "twice", arguments: { n: doubling(body) / 2 } } },
  );
  const { report, stderr } = await evaluate([...ARGS, "--mode", "workflow,react"]);
  expect(report.arms, stderr).toMatchObject([{ right: 2 }, { right: 2 }]);
});

test("a failed item scores 0, stays in the count, and is tried again only when asked", async (context) => {
  let isDown = true;
  const { evaluate, requests } = await evaluation(context, { "d.jsonl": doubles(4) }, (body) => {
    if (isDown && lastText(body) === "Double 2") return { status: 500, say: "The answer is 4" };
    return isDown && lastText(body) === "Double 3" ? { say: "6", finish: "length" } : doubling(body);
  });
  const first = await evaluate([...ARGS, "--scorer", "numeric"]);
  expect(first.code).toBe(1);
  expect(first.report.arms[0]).toMatchObject({
    score: { mean: 0.5 },
    right: 2,
    failed: 2,
    usage: { calls: 3 },
  });
  expect(first.stderr).toMatch(/item 3 failed: .*truncated/);
  isDown = false;
  expect((await evaluate([...ARGS, "--scorer", "numeric"])).report).toEqual(first.report);
  expect(requests).toHaveLength(4);
  const retried = await evaluate([...ARGS, "--retry-failed"]);
  expect([retried.code, retried.report.arms[0].right, requests.length]).toEqual([0, 4, 6]);
});

test("a result that states no answer is wrong, and is counted apart", async (context) => {
  const { evaluate } = await evaluation(
    context,
    { "d.jsonl": doubles(3) },
    (body) => ({ "Double 1": "2", "Double 2": "5" })[lastText(body)] ?? "5 or 6",
  );
  const { code, report } = await evaluate([...ARGS, "--scorer", "numeric"]);
  expect([code, report.arms[0]]).toMatchObject([
    0,
    { score: { mean: 1 / 3 }, right: 1, unanswered: 1, failed: 0 },
  ]);
});

test("a `fail` step, a missing field and the workflow's own budget each fail one item", async (context) => {
  const when = (n, step) => ({ if: { condition: `question == 'Double ${n}'`, then: [step] } });
  const steps = [
    { task: { instruction: "{{question}}", save_as: "doubled" } },
    when(1, { fail: "No" }),
    when(2, { return: { other: "{{doubled}}" } }),
    when(3, { task: { instruction: "Double 0" } }),
    { return: { value: "{{doubled}}" } },
  ];
  const source = workflow(steps, { inputs: { question: "string" }, config: { budget: { calls: 1 } } });
  const { evaluate } = await evaluation(context, { "ask.yaml": source, "d.jsonl": doubles(4) });
  const { trials } = await evaluate([...ARGS, "--field", "value"]);
  expect(trials).toMatchObject([
    { status: "failed", score: 0, message: "No" },
    { status: "failed", score: 0, message: expect.stringContaining("could not be scored") },
    { status: "failed", score: 0, message: expect.stringContaining("budget") },
    { status: "scored", score: 1 },
  ]);
});

describe("resuming", () => {
  const TWO_STEPS = workflow(
    [
      { task: { instruction: "{{question}}" } },
      { task: { instruction: "Double {{prev_output}} after {{question}}" } },
    ],
    {
      inputs: { question: "string" },
    },
  );

  test("after kill -9, no call that was answered is made again, a judge's neither", async (context) => {
    const answered = [];
    let [allowance, held] = [0, 0];
    const files = { "ask.yaml": TWO_STEPS, "d.jsonl": doubles(12), "rubric.md": "It is right." };
    const { start, evaluate } = await evaluation(context, files, (body) => {
      if (allowance-- <= 0) return ((held += 1), { respond() {} });
      answered.push(lastText(body));
      return lastText(body).startsWith("Material") ? '{"reason": "Yes", "mark": 1}' : doubling(body);
    });
    const args = [...ARGS, "--rubric", "rubric.md", "--concurrency", "3"];
    for (const calls of [4, 7, 9]) {
      [allowance, held] = [calls, 0];
      const running = start(args);
      // Each of the three items under way has recorded what it was told, and waits on a call that is never answered.
      await until(() => held === 3);
      if (calls === 4) expect((await start(args)).stderr).toContain("in use");
      running.child.kill("SIGKILL");
      await running;
    }
    allowance = Infinity;
    const { code, report, stderr } = await evaluate(args);
    expect(code, stderr).toBe(0);
    expect([answered.length, new Set(answered).size]).toEqual([36, 36]);
    expect(report.arms[0]).toMatchObject({ right: 12, usage: { calls: 24 }, judgeUsage: { calls: 12 } });
    expect(stderr).toContain("It reused 20");
  });

  test("Ctrl-C writes a report that says it is incomplete", async (context) => {
    const { start, requests } = await evaluation(context, { "d.jsonl": doubles(4) }, (body, index) =>
      index < 2 ? doubling(body) : { respond() {} },
    );
    const running = start([...ARGS, "--concurrency", "1"]);
    await until(() => requests.length === 3);
    running.child.kill("SIGINT");
    const { code, stdout } = await running;
    expect(stdout).toContain("Incomplete: 2 runs did not finish");
    expect(code).toBe(130);
  });

  test("work is found again when rows move, and never taken for that of other settings", async (context) => {
    const source = ASK.replace("{{question}}", () => "{{question}} ${STYLE}");
    const { evaluate, requests, write } = await evaluation(context, {
      "ask.yaml": source,
      "d.jsonl": doubles(2),
    });
    const callsOf = async (args, env = {}) => {
      const before = requests.length;
      const { code, stderr } = await evaluate([...ARGS, ...args], { STYLE: "now", ...env });
      expect(code, stderr).toBe(0);
      return requests.length - before;
    };
    expect(await callsOf([])).toBe(2);
    // One row is new, and one is a second sample.
    write("d.jsonl", doubles(3).split("\n").toReversed().join("\n") + "\n" + doubles(1));
    expect(await callsOf(["--scorer", "boxed"], { OPENAI_API_KEY: "another-key" })).toBe(2);
    expect(await callsOf(["--limit", "1"], { STYLE: "slowly" })).toBe(1);
    expect(await callsOf(["--limit", "1", "--temperature", "1"])).toBe(1);
    write("ask.yaml", source.replace("{{question}}", "Please {{question}}"));
    expect(await callsOf(["--limit", "1"])).toBe(1);
  });

  test("a result is not taken for that of another server, or of other mounted files", async (context) => {
    const steps = [
      { tool: { name: "fs_read", arguments: { path: "here/note.txt" }, save_as: "note" } },
      { task: { instruction: "{{question}} {{note.text}}" } },
    ];
    const { evaluate, requests, write } = await evaluation(context, {
      "ask.yaml": workflow(steps, { inputs: { question: "string" } }),
      "d.jsonl": doubles(1),
      "note.txt": "old",
      ".git/HEAD": "ref: refs/heads/main",
    });
    const scoreWith = async (env = {}) =>
      (await evaluate([...ARGS, "--mount", ".:here", "--out", "out"], env)).trials[0].score;
    expect(await scoreWith()).toBe(1);
    // The out folder, the data, a file's time and git's own records are no part of the work.
    write("note.txt", "old");
    write(".git/index", "refreshed");
    write("d.jsonl", `${doubles(1)}\n`);
    await scoreWith();
    write("note.txt", "new");
    await scoreWith();
    expect(requests.map(lastText)).toEqual(["Double 1 old", "Double 1 new"]);
    const other = await project(context).serve(() => "3");
    expect(await scoreWith(other.env)).toBe(0);
  });

  test("the address of each service behind a tool is watched", async () => {
    const { stdout } = await execute("grep", ["-rhoP", 'urlVariable: "\\K\\w+', resolve("runtime/tools")]);
    const names = stdout.trim().split("\n");
    expect(names).toContain("SEARXNG_URL");
    expect(serviceAddressesIn(Object.fromEntries(names.map((name) => [name, "x"])))).toHaveLength(
      names.length,
    );
  });

  test("a budget or a refused key stops the whole, and fails no item", async (context) => {
    let isRefused = true;
    const { evaluate, requests } = await evaluation(context, { "d.jsonl": doubles(20) }, (body) =>
      isRefused ? { status: 401 } : doubling(body),
    );
    const refused = await evaluate([...ARGS, "--concurrency", "2"]);
    expect([refused.code, refused.report.arms[0]]).toMatchObject([1, { failed: 0, unfinished: 20 }]);
    expect(requests.splice(0).length).toBeLessThanOrEqual(2);
    isRefused = false;
    const paused = await evaluate([...ARGS, "--budget-calls", "5"]);
    expect([paused.code, paused.report.arms[0]]).toMatchObject([3, { right: 5, failed: 0, unfinished: 15 }]);
    expect([(await evaluate(ARGS)).report.arms[0].right, requests.length]).toEqual([20, 20]);
  });

  test("the budget counts the model that a tool asks", async (context) => {
    const steps = [
      { tool: { name: "ask_ai_expert", arguments: { question: "{{question}}" }, save_as: "said" } },
      { return: "said.output" },
    ];
    const source = workflow(steps, { inputs: { question: "string" } });
    const { evaluate, requests } = await evaluation(context, { "ask.yaml": source, "d.jsonl": doubles(5) });
    const paused = await evaluate([...ARGS, "--budget-calls", "2"]);
    expect([paused.code, paused.report.arms[0]]).toMatchObject([3, { right: 2, failed: 0, unfinished: 3 }]);
    expect([(await evaluate(ARGS)).report.arms[0].right, requests.length]).toEqual([5, 5]);
  });

  test("a tool that kill -9 cut short is run again only when asked", async (context) => {
    needs(context, "bwrap");
    const text = "[ -e begun ] || { touch begun; sleep 100; }; echo 2";
    const steps = [
      { tool: { name: "shell_run", arguments: { text: `# {{question}}\n${text}` }, save_as: "ran" } },
      { return: "ran.output" },
    ];
    const source = workflow(steps, { inputs: { question: "string" } });
    const { start, evaluate, dir } = await evaluation(context, { "ask.yaml": source, "d.jsonl": doubles(1) });
    const running = start(ARGS);
    await until(async () => (await execute("find", [dir, "-name", "begun"])).stdout !== "");
    running.child.kill("SIGKILL");
    await running;
    const waiting = await evaluate(ARGS);
    expect([waiting.code, waiting.trials[0].message]).toEqual([3, expect.stringContaining("--repeat-tools")]);
    expect((await evaluate([...ARGS, "--repeat-tools"])).trials[0].score).toBe(1);
  });
});

test("--concurrency is the most items under way", async (context) => {
  let [open, most] = [0, 0];
  const { evaluate } = await evaluation(context, { "d.jsonl": doubles(9) }, async (body) => {
    most = Math.max(most, (open += 1));
    await until(() => most >= 3);
    await sleep(30);
    open -= 1;
    return doubling(body);
  });
  await evaluate([...ARGS, "--concurrency", "3"]);
  expect(most).toBe(3);
});

test.for([
  [["d.jsonl", "bad.csv"], 2, "bad.csv:3: `answer` is empty"],
  [["d.jsonl", "--model", "gpt-4.1,anthropic/claude-sonnet-4-5"], 1, "ANTHROPIC_API_KEY"],
  [
    ["d.jsonl", "--rubric", "bad.csv", "--judge-model", "anthropic/claude-sonnet-4-5"],
    1,
    "ANTHROPIC_API_KEY",
  ],
  [["d.jsonl", "--command", "true", "--sandbox", "docker"], 1, "there is no sandbox"],
  [["d.jsonl", "--mount", "d.jsonl"], 2, "would show the workflow the expected answers"],
  [["d.jsonl", "--mount", ".:here", "--out", "."], 2, "would show the workflow the expected answers"],
  [["d.jsonl", "--mount", "bad.csv:rw"], 2, "cannot be mounted with :rw"],
  [["d.jsonl", "--mode", "tot"], 2, "The modes are"],
  [["gone.csv"], 2, "cannot read gone.csv"],
])("%j is refused before any call", async ([args, exit, message], context) => {
  const { start, requests } = await evaluation(context, {
    "d.jsonl": doubles(2),
    "bad.csv": "question,answer\na,1\nb,\n",
  });
  const { code, stderr } = await start(["ask.yaml", args].flat());
  expect(stderr).toContain(message);
  expect([code, requests]).toEqual([exit, []]);
});

test("a judge keeps its own model, and a mark out of its range is no score", async (context) => {
  const marks = { "Double 1": 4, "Double 2": 2, "Double 3": 9 };
  const { evaluate, requests } = await evaluation(
    context,
    { "d.jsonl": doubles(3), "rubric.md": "Be exact." },
    (body) =>
      body.model === "gpt-4.1"
        ? JSON.stringify({ reason: "So", mark: marks[/Double \d/.exec(body.messages[1].content)[0]] })
        : "Some",
  );
  const { report, trials } = await evaluate([
    ...ARGS,
    "--rubric",
    "rubric.md",
    "--scale",
    "4",
    "--judge-model",
    "gpt-4.1",
    "--model",
    "gpt-4o",
  ]);
  expect(trials).toMatchObject([
    { score: 1, note: "4/4: So" },
    { score: 0.5 },
    { status: "failed", score: 0 },
  ]);
  expect(report).toMatchObject({
    metric: "mean score",
    judge: "gpt-4.1",
    arms: [{ score: { mean: 0.5 }, usage: { calls: 3 } }],
  });
  expect(requests.map(lastText)).toContainEqual(
    expect.stringMatching(/"reference": 4,\s+"response": "Some"[^]*Be exact\./),
  );
});

test("a command sees the run's files and the hidden tests, and the workflow sees neither tests nor data", async (context) => {
  needs(context, "bwrap");
  const text =
    "# {{question}}\necho made > made.txt; ln -s /etc eval; cat here/d.jsonl here/tests/* here/notes.txt here/out/report.json; true";
  const steps = [
    { tool: { name: "shell_run", arguments: { text }, save_as: "ran" } },
    { task: { instruction: "{{question}} {{ran.output}}" } },
  ];
  const files = {
    "ask.yaml": workflow(steps, { inputs: { question: "string" } }),
    "d.jsonl": doubles(1) + jsonLines([{ question: "Double 2", answer: "secret" }]),
    "tests/run.sh": "# secret\ngrep made made.txt && cmp eval/result.txt eval/expected.txt && rm made.txt",
    "notes.txt": "public",
    "out/report.json": "secret",
  };
  const { evaluate, requests, write, path } = await evaluation(context, files);
  const args = [
    ...ARGS,
    "--command",
    "sh tests/run.sh",
    "--scorer-mount",
    "tests",
    "--mount",
    ".:here",
    "--out",
    "out",
  ];
  const { trials, stderr } = await evaluate(args);
  expect(trials, stderr).toMatchObject([
    { score: 1 },
    { status: "scored", score: 0, note: expect.stringContaining("differ") },
  ]);
  expect(lastText(requests[0])).toContain("public");
  expect(JSON.stringify(requests)).not.toContain("secret");
  expect(existsSync(path(`${trials[0].runDir}/workspace/made.txt`))).toBe(true);

  write("tests/run.sh", "no-such-program");
  expect((await evaluate(args)).trials[0]).toMatchObject({
    status: "failed",
    score: 0,
    message: expect.stringContaining("127"),
  });
  expect(requests).toHaveLength(2);
});

test("a terminal gets one line that is drawn again", async (context) => {
  needs(context, "script");
  const { dir } = await evaluation(context, { "d.jsonl": doubles(30), "replies.yaml": '"*": "2"' });
  const command = `${process.execPath} ${SPEXC} eval ask.yaml d.jsonl --replies replies.yaml`;
  const { stdout } = await execute("script", ["-qec", command, "/dev/null"], {
    cwd: dir,
    env: { TERM: "xterm" },
  });
  const bars = stdout.split("\n").filter((line) => /[░█]/.test(line));
  expect(bars).toEqual([expect.stringMatching(/░{24} 0\/30.*\r.*█{24} 30\/30/s)]);
  expect(stdout).toContain("The replies were scripted");
});

test("text from data and models stays text on the page and the terminal, and keys stay out", async (context) => {
  needs(context, "chromium");
  const markup = '</dd></table><img src="x" onerror="document.title=1"><b>{{&headline}}</b>\x1b[31m';
  const key = "sk-a-rather-secret-key";
  const rows = [1, 2].map((n) => ({ id: `${markup}${n}`, question: `${markup}${n}`, answer: markup }));
  const { start, path, read } = await evaluation(context, { "d.jsonl": jsonLines(rows) }, (body) =>
    lastText(body).endsWith("1") ? `${markup} 1` : { status: 400, say: `${markup} ${key}` },
  );
  const { stdout, stderr } = await start([...ARGS, "--model", "<i>m</i>", "--out", "out"], {
    OPENAI_API_KEY: key,
  });
  expect(stdout + stderr).not.toContain("\x1b");
  expect(read("out/report.json") + read("out/report.html")).not.toContain(key);

  const page = await newPage(context);
  const fetched = [];
  page.on("request", (request) => fetched.push(request.url()));
  await page.goto(`file://${path("out/report.html")}`);
  expect(await page.locator("img, b, i, script").count()).toBe(0);
  expect(await page.locator("td.wrong dd").first().textContent()).toBe(`${markup} 1`);
  expect(await page.locator("svg text", { hasText: "workflow, <i>m</i>" }).count()).toBe(1);
  expect(await page.locator("td.failed").count()).toBe(1);
  expect(fetched).toHaveLength(1);
});
