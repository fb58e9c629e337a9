import { cpSync, existsSync, mkdirSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { byRules, startModelServer } from "../../support/model-server.js";
import { project, workflow } from "../../support/project.js";
import { serveStudio } from "../../support/studio.js";

async function serve(context, files, rules = [], env = {}) {
  const model = await startModelServer(byRules(rules));
  context.onTestFinished(() => model.close());
  const studio = await serveStudio(context, files, { env: { ...model.env, ...env } });
  const request = async (route, query = {}, body?) => {
    const url = new URL(studio.url);
    url.pathname = `/api/runs/${route}`;
    for (const [name, value] of Object.entries<string>(query)) url.searchParams.set(name, value);
    const response = await fetch(url, body && { method: "POST", body: JSON.stringify(body) });
    const reply = await response.json();
    return response.ok ? reply : `${response.status} ${reply.detail}`;
  };
  return { ...studio, model, get: request, post: (route, body) => request(route, {}, body) };
}

const ONE_STEP = workflow([{ task: { instruction: "Hello" } }]);

test("works out variables along the path that the run took, with no call and no key", async (context) => {
  const key = "sk-test-0123456789abcdef";
  const steps = [
    {
      task: {
        instruction: "Flaky",
        retry: 1,
        on_error: [{ let: { why: "error", isLong: "len(why) > 5" } }],
      },
    },
    { set_variable: { name: "header", value: "Bearer ${SERVICE_TOKEN}" } },
    { task: { instruction: "Rate it", output: { score: "integer" }, save_as: "rating" } },
    {
      if: {
        condition: "rating.score > 5 and header",
        then: [{ increment: "wins" }],
        else: [{ fail: "low" }],
      },
    },
    { return: "wins" },
  ];
  const rules = [
    { when: "Flaky", status: 400, say: "not today" },
    { when: "Rate", say: '{"score": 7}' },
  ];
  const studio = await serve(context, { "a.yaml": workflow(steps) }, rules, { SERVICE_TOKEN: key });
  const run = await studio.post("start", { file: "a.yaml" });
  const rows = async () =>
    (await studio.get("run", { run, known: "" })).rows.map(({ id, status }) => `${id} ${status}`);
  await expect
    .poll(rows)
    .toEqual(["1 recovered", ...["1.catch.1", "2", "3", "4", "4.then.1", "5"].map((id) => `${id} done`)]);
  const calls = studio.model.requests.length;
  const [handler, rating, branch] = await Promise.all(
    ["1.catch.1", "3", "4"].map((step) => studio.get("step", { run, step })),
  );
  expect(handler.sets).toEqual([
    { name: "why", text: expect.stringContaining("not today") },
    { name: "isLong", text: "true" },
  ]);
  expect(JSON.stringify([rating, branch])).not.toContain(key);
  expect(branch.reads).toEqual([
    { name: "rating", text: '{\n  "score": 7\n}' },
    { name: "header", text: "Bearer ${SERVICE_TOKEN}" },
  ]);
  expect([calls, studio.model.requests.length]).toEqual([3, 3]);
});

test("lists a damaged journal as such, and shows a run whose program is gone", async (context) => {
  const studio = await serve(context, { "a.yaml": ONE_STEP });
  await studio.spexc(["run", "a.yaml", "--run-dir", "kept"], { env: studio.model.env });
  studio.write(".spexc/runs/bad/journal.jsonl", studio.read("kept/journal.jsonl").replace("Hello", "Hullo"));
  studio.write("a.yaml", "");
  await expect
    .poll(async () => (await studio.get("list")).runs.map(({ run, status }) => `${run} ${status}`))
    .toEqual(["kept done", ".spexc/runs/bad unreadable"]);
  expect(await studio.get("run", { run: ".spexc/runs/bad" })).toMatch(/^422 .* is damaged at line/);
  expect(await studio.get("run", { run: "kept" })).toMatchObject({
    program: { texts: { "a.yaml": ONE_STEP } },
    result: { text: "ok" },
    rows: [{ id: "1" }],
  });
});

test("reads and continues no run that reaches outside its folder", async (context) => {
  const elsewhere = project(context, { "a.yaml": ONE_STEP, "replies.json": '{"*": "ok"}' });
  await elsewhere.spexc(["run", "a.yaml", "--replies", "replies.json", "--run-dir", "run"]);
  const studio = await serve(context, { "a.yaml": ONE_STEP });
  mkdirSync(studio.path(".spexc/runs"), { recursive: true });
  symlinkSync(elsewhere.path("run"), studio.path(".spexc/runs/linked"));
  expect((await studio.get("list")).total).toBe(0);
  for (const run of [".spexc/runs/linked", elsewhere.path("run")])
    expect(await studio.get("run", { run })).toMatch(/^403/);

  cpSync(elsewhere.path("run"), studio.path("copy"), { recursive: true });
  expect(await studio.post("start", { file: "a.yaml", replay: "copy" })).toMatch(
    /^403 This run uses .*replies\.json/,
  );
  expect(
    await studio.post("start", { file: "a.yaml", flags: { replies: elsewhere.path("replies.json") } }),
  ).toMatch(/^403/);
  expect(await studio.post("start", { file: "a.yaml", flags: { sandbox: "none" } })).toMatch(/^400/);
  expect(studio.model.requests).toEqual([]);
});

test("refuses a program with an error, and keeps the replay of a scripted run scripted", async (context) => {
  const studio = await serve(context, {
    "a.yaml": ONE_STEP.replace("Hello", "Hi {{who}}"),
    "replies.json": '{"*": "ok"}',
  });
  expect(await studio.post("start", { file: "a.yaml" })).toMatch(
    /^422 a\.yaml has an error on line \d+: There is no variable/,
  );
  studio.write("a.yaml", ONE_STEP);
  const first = await studio.post("start", { file: "a.yaml", flags: { replies: "replies.json" } });
  studio.write("a.yaml", ONE_STEP.replace("Hello", "Goodbye"));
  const run = await studio.post("start", { file: "a.yaml", replay: first });
  await expect
    .poll(() => studio.get("run", { run }))
    .toMatchObject({
      status: "done",
      isScripted: true,
      usage: { calls: 1 },
    });
  expect(studio.model.requests).toEqual([]);
});

test("shows a turn of a chatbot", async (context) => {
  const studio = await serve(context, { "bot.yaml": "main:\n  type: llm agent\n  prompt: Be kind\n" });
  await studio.spexc(["run", "bot.yaml"], { env: studio.model.env, stdin: "Good day\n" });
  await expect.poll(() => studio.get("list")).toMatchObject({ unread: 0 });
  const { run } = (await studio.get("list")).runs.find(({ usage }) => usage.calls > 0);
  const { files, rows } = await studio.get("run", { run });
  const steps = await Promise.all(rows.map(({ id }) => studio.get("step", { run, step: id })));
  expect(files).toEqual([]);
  const replies = steps.flatMap(({ events }) => events).filter(({ kind }) => kind === "model");
  expect(replies.flatMap(({ passages }) => passages)).toContainEqual({
    label: "Reply",
    kind: "reply",
    text: "ok",
  });
});

test("shows no step after a failure that `on_error: continue` passes over", async (context) => {
  const call = { call: { module: "check.yaml", on_error: "continue" } };
  const check = [{ input: { prompt: "Why?", default: "no", save_as: "why" } }, { fail: "Because {{why}}" }];
  const studio = await serve(context, {
    "a.yaml": workflow([{ for_each: { variable: "n", in: [1], steps: [call] } }]),
    "check.yaml": workflow([...check, { task: { instruction: "Never" } }], { name: "check" }),
  });
  const run = await studio.post("start", { file: "a.yaml" });
  const detail = () => studio.get("run", { run, known: "" });
  await expect.poll(detail).toMatchObject({ questions: [{ default: "no" }] });
  const [{ version }] = (await detail()).questions;
  expect(await studio.post("answer", { run, version: `${version} 1`, text: "" })).toMatch(/^409/);
  expect(await studio.post("answer", { run, version, text: "" })).toBeNull();
  await expect.poll(detail).toMatchObject({ status: "done", isTracing: false });
  expect((await detail()).rows.map(({ id, status, error }) => [id, status, error])).toEqual([
    ["1", "recovered", undefined],
    ["1.1.1", "recovered", undefined],
    ["1.1.1.1", "done", undefined],
    ["1.1.1.2", "recovered", "Because no"],
  ]);
  expect(await studio.post("start", { file: "a.yaml", resume: { run, revision: "0" } })).toMatch(/^409/);
});

test("stores no source that has a key in it, and knows the file by its hash until that is edited", async (context) => {
  // The checker refuses a key in a value, but does not read comments.
  const text = `# api_key: abcd1234efgh\n${ONE_STEP}`;
  const studio = await serve(context, { "a.yaml": text });
  const [run, other] = [
    await studio.post("start", { file: "a.yaml" }),
    await studio.post("start", { file: "a.yaml" }),
  ];
  expect(existsSync(studio.path(`${run}/programs`))).toBe(false);
  await expect
    .poll(() => studio.get("run", { run, known: "" }))
    .toMatchObject({ program: { entry: "a.yaml" } });
  studio.write("a.yaml", text.replace("Hello", "Goodbye"));
  await expect
    .poll(() => studio.get("run", { run: other, known: "" }))
    .toMatchObject({ unknown: expect.stringContaining("no copy of its program") });
});
