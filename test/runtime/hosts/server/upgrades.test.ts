import { expect, test } from "vitest";
import { readRun } from "../../../../runtime/journal/index.js";
import { sendEvent } from "../../../../runtime/hosts/waits/send.js";
import { Versions } from "../../../../runtime/hosts/versions.js";
import { memoryStore } from "../../../support/memory-store.js";
import { fanOut } from "../../../support/runs.js";
import { child, module } from "../children/support.js";
import { server } from "../waits/server.js";
import { event } from "../waits/support.js";

const ask = (prompt, save_as = "said") => ({ input: { prompt, save_as } });
const failIf = (condition) => ({ if: { condition, then: [{ fail: "broken" }] } });

/** A run on the first version, whose question is answered, and a server that has the second. */
async function deployed(context, steps, edited, answer?) {
  const app = await server(context, steps);
  const first = await app.open();
  const id = String((await first.post("/workflows/w/runs?wait=60", {})).id);
  if (answer) await first.post(`/runs/${id}/answer?wait=60`, { text: answer });
  await first.runs.local.close();
  const second = await app.open(edited);
  return {
    ...app,
    ...second,
    id,
    runDir: `${app.folder}/${id}`,
    to: (action, body = {}) => second.post(`/runs/${id}/${action}?wait=60`, body),
    upgrade: () => second.runs.upgrade({}, new AbortController().signal),
  };
}

test.for([
  ["takes a fix", "Go?", { status: "done", result: "yes" }],
  ["stays on its program if its answer would not fit the new one", "Wipe?", { status: "failed" }],
] as const)("a failed run that is resumed %s", async ([, prompt, ending], context) => {
  const app = await deployed(
    context,
    [ask("Go?"), failIf("said != ''")],
    [ask(prompt), { return: "said" }],
    "yes",
  );
  expect(await app.to("resume")).toMatchObject(ending);
});

test.for([
  ["take a fix", "Go?", { status: "done", result: ["a", "b"] }],
  ["stay on their program if it differs before their loop", "Wipe?", { status: "partial", result: ["a"] }],
] as const)("failed items that run again %s", async ([, prompt, ending], context) => {
  const steps = (words, broken) => [
    ask(words),
    fanOut(
      ["a", "b"],
      [failIf(`item == '${broken}'`), { set_variable: { name: "all", value: "{{item}}" } }],
      {
        collect: "all",
        failures: "failed",
      },
    ),
    { return: "all" },
  ];
  const app = await deployed(context, steps("Go?", "b"), steps(prompt, "c"), "yes");
  expect(await app.to("resume", { retryFailed: true })).toMatchObject(ending);
});

test("an upgraded run takes the events of the new program from any sender, and stays paused", async (context) => {
  const steps = (name) => [event("first"), event(name, { save_as: "got" }), { return: "got" }];
  const app = await deployed(context, steps("old"), steps("new"));
  const send = (name) => sendEvent(app.store, app.runDir, { name, payload: name });
  expect(await app.upgrade()).toMatchObject([{ reason: undefined }]);
  expect((await readRun(app.store, app.runDir)).end).toMatchObject({ status: "paused" });
  await expect(send("old")).rejects.toThrow("waits for no event `old`");
  for (const name of ["new", "first"]) await send(name);
  await app.ends(app.id, "new");
});

test("a run whose version cannot be loaded goes on with no other, and loses nothing", async (context) => {
  const steps = (mark) => [ask("Go?"), { return: `${mark} {{said}}` }];
  const app = await deployed(context, steps("old"), steps("new"));
  await app.store.put(`${app.folder}.versions/0`, "x");
  expect(await app.to("answer", { text: "yes" })).toMatchObject({
    status: "failed",
    message: expect.stringContaining("cannot be loaded: it is damaged"),
  });
  expect(await app.to("resume")).toMatchObject({ result: "new yes" });
});

test("a question that has moved keeps its id", async (context) => {
  const [mail, wipe] = ["mail", "wipe"].map((name) => ask(`${name}?`, name));
  const branch = (...steps) => ({ if: { condition: "1 == 1", then: steps } });
  const note = (name) => ({ let: { [name]: 1 } });
  const end = { return: "mail" };
  const app = await deployed(
    context,
    [{ parallel: [branch(mail), event("go")] }, end],
    [{ parallel: [branch(note("a"), mail), event("go")] }, wipe, end],
  );
  const [{ id }] = (await app.runs.get(app.id)).questions;
  expect(await app.upgrade()).toMatchObject([{ reason: undefined }]);
  expect(await app.to("events/go")).toMatchObject({ questions: [{ id, prompt: "mail?" }] });
  expect(await app.to("answer", { id, text: "yes" })).toMatchObject({ questions: [{ prompt: "wipe?" }] });
});

test("an accepted answer is in the record or the journal at every write", async (context) => {
  const app = await deployed(context, [ask("Go?"), ask("More?")], undefined);
  const { store, runDir } = app;
  const put = store.put.bind(store);
  const held = [];
  store.put = async (key, text) => {
    const journal = await store.load(`${runDir}/journal.jsonl`);
    if (key.endsWith("served.json")) held.push([journal, text].join().includes("by all means"));
    return put(key, text);
  };
  await app.to("answer", { text: "by all means" });
  expect(new Set(held)).toEqual(new Set([true]));
  expect((await app.runs.get(app.id)).answers).toEqual({});
});

test.for([
  ["moves if only its later steps differ", ["Go?", "Sure?", "Later?"], undefined],
  ["stays if its open question differs", ["Go?", "Wipe?", "Last?"], expect.stringContaining("the answer")],
  [
    "stays if an answered question differs",
    ["Wipe?", "Sure?", "Last?"],
    expect.stringContaining("the answer"),
  ],
] as const)("a run with children %s", async ([, prompts, reason], context) => {
  const modules = ([first, ...rest]: readonly string[]) => ({
    "first.yaml": module([ask(first)]),
    "child.yaml": module([child({}, { module: "inner.yaml" })]),
    "inner.yaml": module(rest.map((prompt) => ask(prompt))),
  });
  const steps = [child({}, { module: "first.yaml" }), child()];
  const app = await server(context, steps, modules(["Go?", "Sure?", "Last?"]));
  const first = await app.open();
  const id = String((await first.post("/workflows/w/runs?wait=60", {})).id);
  expect(await first.post(`/runs/${id}/answer?wait=60`, { text: "yes" })).toMatchObject({
    questions: [{ prompt: "Sure?" }],
  });
  await first.runs.local.close();
  const { runs } = await app.open(steps, modules(prompts));
  expect(await runs.upgrade({}, new AbortController().signal)).toMatchObject([{ reason }]);
});

test("a worker finds a version that was deployed after its start, and withdrawn long ago", async () => {
  const store = memoryStore();
  const aged = { ...store, stat: async (key) => (await store.stat(key)) && { size: 1, modifiedAt: 0 } };
  const versions = new Versions(aged, "versions", async (stored) => stored, true);
  await versions.open([{ hash: "1", stored: "first" }]);
  await store.put("versions/2", "second");
  expect([await versions.get("2"), await versions.get("3")]).toEqual(["second", undefined]);
});
