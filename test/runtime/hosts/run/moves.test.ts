import { describe, expect, test } from "vitest";
import { keyOf, readRun } from "../../../../runtime/journal/index.js";
import { chooser } from "../../../support/programs.js";
import { workflow } from "../../../support/project.js";
import { fanOut, task, tool } from "../../../support/runs.js";
import { event, sleeper } from "../waits/support.js";

const NOTE = { set_variable: { name: "note", value: 1 } };
const ask = (prompt, rest = {}) => ({ input: { prompt, ...rest } });
const post = (text, rest = {}) => tool("slack_send_message", { channel: "c", text }, rest);
const SPECS = [
  { name: "slack_send_message", description: "", parameters: {} },
  { name: "fs_list", description: "", parameters: {}, readOnly: true },
];

/** A run in this process. Each reply is numbered, so that a result shows which call it came from. */
async function edited(context, steps, rest = {}, files = {}) {
  const run = await sleeper(context, steps, rest, files);
  const posted = [];
  let version = 0;
  run.reply = (text) => `${text}/${run.asked.length}`;
  const toolbox = {
    checkReady: async () => {},
    list: async () => SPECS,
    async call({ name, arguments: given }) {
      if (name === "slack_send_message") posted.push(given.text);
      return { value: { ok: true } };
    },
    close: async () => {},
  };
  const options = (more = {}) => ({ program: String(version), openTools: () => toolbox, ...more });
  return {
    run,
    posted,
    edit: (next) => ((version += 1), run.edit(next)),
    start: () => run.start(options()),
    resume: (...answers) => run.start(options({ resume: true, answers })),
    replay: () => run.replay(options()),
  };
}

const idsOf = ({ questions }) => questions.map(keyOf);

describe("after steps move", () => {
  test("a run goes on with its results, its side effects and its answer", async (context) => {
    const steps = (name) => [
      task("draft", { name, save_as: "body" }),
      post("{{body}}"),
      ask("Paid?", { save_as: "paid" }),
      ask("Sure?"),
      { return: "{{body}} {{paid}}" },
    ];
    const app = await edited(context, steps("old"));
    await app.start();
    await app.edit([NOTE, ...steps("new")]);
    expect(idsOf(await app.resume({ id: "3#1", text: "twice" }))).toEqual(["5#1"]);
    await app.edit([NOTE, NOTE, ...steps("newer")]);
    expect((await app.resume({ text: "yes" })).result).toBe("draft/1 twice");
    expect([(await app.resume()).result, app.run.asked, app.posted]).toEqual([
      "draft/1 twice",
      ["draft"],
      ["draft/1"],
    ]);
  });

  test("identical requests keep their own results, in any seeded series of edits", async (context) => {
    const names = ["a", "b", "c", "d", "e", "f"];
    const steps = names.flatMap((name, index) => [
      index % 2 ? ask("Same?", { save_as: name }) : task("same", { save_as: name }),
      post(`{{${name}}}`),
    ]);
    for (const seed of [1, 2]) {
      const { pick } = chooser(seed);
      const end = { return: names.map((name) => `{{${name}}}`).join(" ") };
      const app = await edited(context, [...steps, end]);
      let outcome = await app.start();
      for (const text of ["one", "two", "three"]) {
        await app.edit([...steps.flatMap((step) => [...pick([[], [NOTE], [NOTE, NOTE]]), step]), end]);
        outcome = await app.resume({ text });
      }
      expect(outcome.result).toBe("same/1 one same/2 two same/3 three");
      expect(app.posted.join(" ")).toBe(outcome.result);
    }
  });

  test.for(["resume", "replay"])("an answer stays with its item, on %s", async (how, context) => {
    const loop = (...first) => [
      fanOut(
        ["Ann", "Bo", "Cy", "Di"],
        [...first, ask("Send?", { save_as: "said" }), post("{{item}} {{said}}"), ask("More?")],
        { concurrency: 2 },
      ),
    ];
    const app = await edited(context, loop());
    await app.start();
    await app.resume({ id: "1.3.1", text: "yes" });
    await app.edit(loop(NOTE));
    expect(idsOf(await app[how]())).toEqual(["1.1.2#1", "1.2.2#1", "1.3.4#1", "1.4.2#1"]);
    expect(app.posted).toEqual(["Cy yes"]);
  });

  test.for(["resume", "replay"])(
    "an answer is not taken for another iteration, on %s",
    async (how, context) => {
      const loop = (name) => [
        {
          for_each: {
            variable: "item",
            in: ["Ann", "Bo"],
            steps: [{ if: { condition: `item == '${name}'`, then: [ask("Send?")] } }],
          },
        },
        ask("Last?"),
      ];
      const app = await edited(context, loop("Bo"));
      await app.start();
      await app.resume({ text: "yes" });
      await app.edit([NOTE, ...loop("Ann")]);
      expect((await app[how]()).questions).toMatchObject([{ prompt: "Send?" }]);
    },
  );

  test("identical requests that change places are told apart by their names", async (context) => {
    const [a, b] = ["a", "b"].map((name) => task("draw", { name, save_as: name }));
    const end = [ask("Go?"), { return: "{{a}} {{b}}" }];
    const app = await edited(context, [a, b, ...end]);
    await app.start();
    await app.edit([b, a, ...end]);
    expect((await app.resume({ text: "yes" })).result).toBe("draw/1 draw/2");
  });

  test.for([[["yes"]], [["yes", "no"]]])(
    "the answers %j do not pass to another step that asks the same",
    async ([answers], context) => {
      const [mail, wipe] = ["mail", "wipe"].map((name) => ask("OK?", { name, save_as: name }));
      const end = [ask("Go?"), { return: "mail: {{mail}}, wipe: {{wipe}}" }];
      const app = await edited(context, [mail, wipe, ...end]);
      await app.start();
      for (const text of answers) await app.resume({ text });
      await app.edit([wipe, mail, ...end]);
      expect(idsOf(await app.resume())).toEqual(["1#1"]);
      for (const text of ["no", "yes"]) await app.resume({ text });
      expect((await app.resume({ text: "go" })).result).toBe("mail: yes, wipe: no");
    },
  );

  const guarded = (what, asking) => [asking(what), post(`${what} {{prev_output}}`)];
  const ASKING = {
    "that is saved": (what) => ask("OK?", { save_as: what }),
    "that is not saved": () => ask("OK?"),
    "with a name": (what) => ask("OK?", { name: what, save_as: what }),
    "with a placeholder": (what) => ask(what === "mail" ? "OK?" : "{{word}}?", { save_as: what }),
    "in a module": () => ({ call: { module: "confirm.yaml" } }),
  };
  const withQuestions = (context, steps) =>
    edited(context, steps, { parameters: { word: "OK" } }, { "confirm.yaml": workflow([ask("OK?")]) });

  test.for(Object.keys(ASKING))("an inserted question %s takes no other's answer", async (kind, context) => {
    const [mail, wipe] = ["mail", "wipe"].map((what) => guarded(what, ASKING[kind]));
    const app = await withQuestions(context, mail);
    await app.start();
    await app.edit([...wipe, ...mail]);
    expect([(await app.resume({ text: "yes" })).status, app.posted]).toEqual(["paused", []]);
    for (const text of ["no", "sure"]) await app.resume({ text });
    expect(app.posted).toEqual(["wipe no", "mail sure"]);
  });

  test.for(["that is saved", "with a name", "in a module"])(
    "a question %s takes no answer from a branch that it has changed places with",
    async (kind, context) => {
      const [mail, wipe] = ["mail", "wipe"].map((what) => ({
        if: { condition: "1 == 1", then: guarded(what, ASKING[kind]) },
      }));
      const app = await withQuestions(context, [{ parallel: [mail, wipe] }]);
      const [id] = idsOf(await app.start());
      await app.edit([{ parallel: [wipe, mail] }]);
      await app.resume({ id, text: "yes" });
      expect(app.posted).not.toContain("wipe yes");
    },
  );

  test.for(["resume", "replay"])(
    "a removed question leaves its answer to no other, on %s",
    async (how, context) => {
      const [mail, wipe] = ["mail", "wipe"].map((name) => ask("OK?", { save_as: name }));
      const app = await edited(context, [mail, wipe, post("{{wipe}}")]);
      await app.start();
      await app.resume({ text: "yes" });
      await app.edit([wipe, post("{{wipe}}")]);
      expect([(await app[how]()).status, app.posted]).toEqual(["paused", []]);
    },
  );

  test("an inserted wait does not take the event that another waited for", async (context) => {
    const [mail, wipe] = ["mail", "wipe"].map((what) => event("ok", { save_as: what }));
    const app = await edited(context, [mail, post("mail")]);
    await app.start();
    await app.run.send("ok");
    await app.edit([wipe, post("wipe"), mail, post("mail")]);
    expect([(await app.resume()).status, app.posted]).toEqual(["paused", []]);
  });

  test.for([
    ["a prompt", task("new"), [], ["draft", "new"]],
    ["a typed prompt", task("[1]", { output: "integer[]", save_as: "unused" }), [], ["draft", "[1]"]],
    ["a tool", tool("fs_list", { path: "." }), [], ["draft"]],
    ["a question", ask("New?"), ["fine"], ["draft"]],
  ] as const)("%s may be inserted before a side effect", async ([, step, answers, asked], context) => {
    const steps = [task("draft", { save_as: "body" }), post("{{body}}"), ask("Go?"), { return: "body" }];
    const app = await edited(context, steps);
    app.run.reply = (text) => (text.startsWith("[1]") ? '{"value": [1]}' : text);
    await app.start();
    await app.edit([step, ...steps]);
    let outcome = await app.resume({ text: "too early" });
    for (const text of answers) outcome = await app.resume({ text });
    expect(outcome.questions).toMatchObject([{ prompt: "Go?" }]);
    expect([(await app.resume({ text: "yes" })).result, app.posted]).toEqual(["draft", ["draft"]]);
    expect(app.run.asked.map((text) => text.split("\n")[0])).toEqual(asked);
  });

  test("a side effect that an inserted call changes after all is not repeated unasked", async (context) => {
    const app = await edited(context, [post("Hi"), ask("Go?")]);
    await app.start();
    await app.edit([task("name", { save_as: "name" }), post("Hi{{name}}"), ask("Go?")]);
    for (const outcome of [await app.resume(), await app.resume()])
      expect([outcome.questions, app.posted]).toMatchObject([[{ about: "repeat" }], ["Hi"]]);
  });

  test("a call that was cut short keeps its idempotency key, which no other call gets", async (context) => {
    const app = await edited(context, [post("once")]);
    const [keys, stopper] = [[], new AbortController()];
    const openTools = () => ({
      checkReady: async () => {},
      list: async () => [{ ...SPECS[0], keyParameter: "key" }],
      async call(_request, _signal, { idempotencyKey }) {
        if (keys.push(idempotencyKey) > 1) return { value: { ok: true } };
        stopper.abort();
        return { error: "aborted" };
      },
      close: async () => {},
    });
    await app.run.start({ program: "0", openTools, signal: stopper.signal });
    await app.edit([NOTE, post("once"), post("once")]);
    await app.run.resumeAt(0, { program: "1", openTools });
    await app.edit([NOTE, NOTE, post("once"), post("once")]);
    await app.run.resumeAt(0, { program: "2", openTools, answers: [{ text: "repeat" }] });
    expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 0, 2]);
  });

  test("a wait keeps its deadline, and a failure that was handled stays handled", async (context) => {
    const steps = [
      task("flaky", { on_error: [post("failed")] }),
      event("paid", { timeout: "2h" }),
      post("late"),
    ];
    const app = await edited(context, steps);
    app.run.reply = () => Promise.reject(new Error("down"));
    const { waits } = await app.start();
    await app.edit([NOTE, ...steps]);
    app.run.hours = 1;
    expect((await app.resume()).waits).toEqual([{ ...waits[0], id: "3#1" }]);
    expect([app.run.asked, app.posted]).toEqual([["flaky"], ["failed"]]);
  });

  test("a conversation that goes on is stored with its own messages", async (context) => {
    const say = (instruction) => ({ step: { instruction } });
    const app = await edited(context, [say("one"), task("aside"), ask("Go?"), say("two")]);
    await app.start();
    await app.edit([NOTE, say("one"), task("aside"), ask("Go?"), say("two")]);
    await app.resume({ text: "yes" });
    const { effects } = await readRun(app.run.store, app.run.runDir);
    const stored = JSON.stringify(effects.get("5#1").request);
    expect([stored.includes("one/"), stored.includes("aside")]).toEqual([true, false]);
  });

  test.for([
    ["a tool reads before a write that it followed", (write, read) => [read, write]],
    ["a new call takes the place of one before a side effect", (write) => [ask("New?"), write]],
  ] as const)("a resume is refused if %s, and a replay repeats nothing", async ([, change], context) => {
    const [write, read] = [post("once"), tool("fs_list", { path: "." })];
    const app = await edited(context, [write, read, ask("Go?")]);
    await app.start();
    await app.edit([NOTE, ...change(write, read), ask("Go?")]);
    expect(await app.resume()).toMatchObject({ status: "failed", isResumable: false });
    expect([(await app.replay()).status, app.posted]).toEqual(["paused", ["once"]]);
  });
});
