import { rmSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { LONG_TIMERS } from "../../../support/long-timers.mjs";
import { lastText } from "../../../support/model-server.js";
import { needs } from "../../../support/processes.js";
import { workflow } from "../../../support/project.js";
import { echo, fanOut, runner, task, tool } from "../../../support/runs.js";
import { until } from "../../../support/waiting.js";

const FILES = {
  "tools.ts": `import { appendFileSync, existsSync, rmSync } from "node:fs";
import { once } from "node:events";
const note = (line: string): string => (appendFileSync("ledger.txt", line + " "), "paid " + line);
const takes = (flag: string): boolean => existsSync(flag) && (rmSync(flag), true);

/** Pays someone. */
export async function pay(to: string, signal: AbortSignal): Promise<string> {
  const receipt = note(to);
  if (takes("throw")) throw new Error("the bank did not confirm");
  if (takes("exit")) process.exit(1);
  if (takes("hang")) await once(signal, "abort");
  return receipt;
}
/** Sets the payee.
 * @idempotent */
export function choose(to: string): string {
  if (takes("throw")) throw new Error("the bank is closed");
  return note(to);
}`,
  "ledger.txt": "",
};
const TOOLS = { tools: ["tools.ts"], config: { enabled_tools: ["pay", "choose"] } };
const pay = (to, rest = {}) => tool("pay", { to }, rest);
const paying = (to, name = "pay") => ({ call: { name, arguments: { to } } });
const write = (content) => tool("fs_write", { path: "note.txt", content });
const paused = (about) => ({ code: 3, questions: [{ about }] });
const start = (context, steps, files = {}) => runner(context, steps, TOOLS, { ...FILES, ...files });
const ledgerOf = (run) => run.read("ledger.txt").trim();

/** Each try of the step `settle` makes the next of these calls. The model then fails, unless it was the last. */
function tries(run, ...calls) {
  let made = 0;
  run.model.answer = (body) => {
    if (lastText(body) === "settle") return calls[made++];
    return made < calls.length ? { status: 400 } : echo(body);
  };
}

describe.concurrent("a retry", () => {
  test("of a model step gives the same call its recorded result", async (context) => {
    const run = await start(context, [task("settle", { retry: 2 })]);
    tries(run, paying("Ann"), paying("Ann"), paying("Ann"));
    expect([(await run.start()).result, ledgerOf(run)]).toEqual(['<"paid Ann">', "Ann"]);
    expect((await run.replay(["--offline"])).result).toBe('<"paid Ann">');
  });

  test.for([
    ["repeat", "Ann Anne", "paid Anne"],
    ["keep", "Ann", "paid Ann"],
    ["skip", "Ann", "was not run"],
  ])("asks before a call with other arguments, and is told %s", async ([answer, ledger, told], context) => {
    const run = await start(context, [task("settle", { retry: 1 })]);
    tries(run, paying("Ann"), paying("Anne"));
    expect([await run.start(), await run.resume()]).toMatchObject([paused("repeat"), paused("repeat")]);
    const { result } = await run.resume(["--answer", answer]);
    expect([result, ledgerOf(run)]).toEqual([expect.stringContaining(told), ledger]);
  });

  test("asks nothing about an idempotent tool, or one that stays in the workspace", async (context) => {
    const config = { enabled_tools: ["choose", "fs_write"] };
    const run = await runner(context, [task("settle", { retry: 3 })], { ...TOOLS, config }, FILES);
    const append = (content) => ({
      call: { name: "fs_write", arguments: { path: "a", content, append: true } },
    });
    tries(run, paying("Ann", "choose"), paying("Bo", "choose"), append("x"), append("y"));
    expect([(await run.start()).code, ledgerOf(run), run.read("run/workspace/a")]).toEqual([
      0,
      "Ann Bo",
      "xy",
    ]);
  });

  test("of nested modules makes only the calls that earlier tries did not come to", async (context) => {
    const inner = [fanOut(["Ann", "Ann", "Bo"], [pay("{{item}}")]), write("sent"), task("check"), pay("Cy")];
    const files = {
      "inner.yaml": workflow(inner, TOOLS),
      "outer.yaml": workflow([{ call: { module: "inner.yaml", retry: 1 } }]),
    };
    const run = await start(context, [{ call: { module: "outer.yaml", retry: 1 } }, pay("Bo")], files);
    run.model.answer = (_, index) => (index < 3 ? { status: 400 } : "fine");
    expect((await run.start()).code).toBe(0);
    expect(ledgerOf(run).split(" ").toSorted()).toEqual(["Ann", "Ann", "Bo", "Bo", "Cy"]);
  });

  test.for([
    ["its own", [pay("Ann", { retry: 1 })]],
    ["a module's", [{ call: { module: "child.yaml", retry: 1 } }]],
  ] as const)("runs a tool step again that reported a failure: %s", async ([, steps], context) => {
    const run = await start(context, steps, { throw: "", "child.yaml": workflow([pay("Ann")], TOOLS) });
    expect([(await run.start()).result, ledgerOf(run)]).toEqual(["paid Ann", "Ann Ann"]);
  });

  test("of a model step asks before it repeats a failed call with other arguments", async (context) => {
    const run = await start(context, [task("settle", { retry: 1 })], { throw: "" });
    tries(run, paying("Ann"), paying("Anne"));
    expect([await run.start(), ledgerOf(run)]).toMatchObject([paused("repeat"), "Ann"]);
  });

  test("runs an idempotent function again that threw", async (context) => {
    const run = await start(context, [tool("choose", { to: "Ann" }, { retry: 1 })], { throw: "" });
    expect([(await run.start()).result, ledgerOf(run)]).toEqual(["paid Ann", "Ann"]);
  });

  test("asks nothing about a built-in tool that failed without acting", async (context) => {
    const run = await runner(
      context,
      [tool("fs_remove", { path: "out/a" }, { retry: 1 })],
      {},
      { "out/b": "" },
    );
    expect((await run.start(["--mount", "out:out:rw"])).code).toBe(1);
  });

  test("appends once to a mounted file that it reaches through a link", async (context) => {
    const append = tool("fs_write", { path: "log", content: "x", append: true });
    const files = { "child.yaml": workflow([append, task("check")]), "out/log": "", "work/a": "" };
    const run = await runner(context, [{ call: { module: "child.yaml", retry: 1 } }], {}, files);
    symlinkSync("out/log", run.path("work/log"));
    run.model.answer = (_, index) => (index === 0 ? { status: 400 } : "fine");
    const { code } = await run.start(["--mount", "out:out:rw", "--workspace-dir", "work"]);
    expect([code, run.read("out/log")]).toEqual([0, "x"]);
  });
});

describe.concurrent("a call whose answer never came", () => {
  async function timeOut(run) {
    const running = run.start([], { env: LONG_TIMERS });
    await until(() => ledgerOf(run) !== "");
    running.child.kill("SIGUSR2");
    return await running;
  }

  test("is not repeated by `retry` after a timeout, until a person says so", async (context) => {
    const run = await start(context, [pay("Ann", { timeout: 3600, retry: 1 })], { hang: "" });
    expect([await timeOut(run), await run.resume(), ledgerOf(run)]).toMatchObject([
      paused("doubt"),
      paused("doubt"),
      "Ann",
    ]);
    expect([(await run.resume(["--answer", "repeat"])).result, ledgerOf(run)]).toEqual([
      "paid Ann",
      "Ann Ann",
    ]);
  });

  test("is not repeated by a changed program, though its failure was handled", async (context) => {
    const rest = [{ input: { prompt: "Go on?" } }];
    const run = await start(context, [pay("Ann", { timeout: 3600, on_error: "continue" }), ...rest], {
      hang: "",
    });
    await timeOut(run);
    await run.edit([task("new"), pay("Anne"), ...rest]);
    for (const outcome of [await run.resume(), await run.resume(), await run.replay()])
      expect(outcome).toMatchObject(paused("doubt"));
    expect(ledgerOf(run)).toBe("Ann");
  });

  test("is not repeated by a resume after its step failed", async (context) => {
    const run = await start(context, [pay("Ann")], { exit: "" });
    expect([await run.start(), await run.resume(), ledgerOf(run)]).toMatchObject([
      { code: 1 },
      paused("doubt"),
      "Ann",
    ]);
  });

  test.for(["Ann", "Anne"])("is not repeated by the model, for %s", async (to, context) => {
    const run = await start(context, [task("settle")], { exit: "" });
    run.model.answer = (_, index) => paying(index === 0 ? "Ann" : to);
    expect([await run.start(), ledgerOf(run)]).toMatchObject([paused("doubt"), "Ann"]);
  });

  test("does not hold up the other iterations of a loop", async (context) => {
    const loop = fanOut(["Ann", "Bo", "Bo"], [pay("{{item}}", { on_error: "continue" })], { concurrency: 1 });
    const run = await start(context, [loop], { exit: "" });
    expect([(await run.start()).code, ledgerOf(run)]).toEqual([0, "Ann Bo Bo"]);
  });
});

describe.concurrent("a replay", () => {
  test("asks before a changed call, and so does a replay of that replay, though the first run is gone", async (context) => {
    const run = await start(context, [pay("Ann")]);
    await run.start();
    await run.edit([pay("Anne")]);
    expect(await run.replay()).toMatchObject(paused("repeat"));
    rmSync(run.path("run"), { recursive: true });
    expect(await run.resume([], { runDir: "again" })).toMatchObject(paused("repeat"));
    expect(await run.start(["--replay", "again"], { runDir: "third" })).toMatchObject(paused("repeat"));
    await run.edit([pay("Ann")]);
    const { result } = await run.start(["--replay", "third"], { runDir: "fourth" });
    expect([result, ledgerOf(run)]).toEqual(["paid Ann", "Ann"]);
  });

  test("asks before the same call on a changed workspace", async (context) => {
    const run = await start(context, [write("old"), pay("Ann")]);
    await run.start();
    await run.edit([write("new"), pay("Ann")]);
    expect(await run.replay()).toMatchObject(paused("repeat"));
    expect([(await run.replay([], { runDir: "third", stdin: "keep\n" })).result, ledgerOf(run)]).toEqual([
      "paid Ann",
      "Ann",
    ]);
  });

  test("makes the calls that a longer loop adds, and after --replay-steps repeats none", async (context) => {
    const loop = (...names) => [task("a"), fanOut(names, [pay("{{item}}")])];
    const run = await start(context, loop("Ann", "Bo"));
    await run.start();
    expect((await run.replay(["--replay-steps", "1"])).code).toBe(0);
    await run.edit(loop("Cy", "Ann", "Bo"));
    expect((await run.start(["--replay", "again"], { runDir: "third" })).code).toBe(0);
    expect(ledgerOf(run).split(" ").toSorted()).toEqual(["Ann", "Bo", "Cy"]);
  });

  test.for([
    ["no way out", [], { code: 0 }],
    ["a read-only mount", ["--mount", "data"], { code: 0 }],
    ["a writable mount", ["--mount", "data:data:rw"], paused("repeat")],
    ["the network", ["--allow-network"], paused("repeat")],
  ] as const)("of a changed command with %s", async ([, flags, outcome], context) => {
    needs(context, "bwrap");
    const run = await runner(context, [tool("shell_run", { text: "echo a" })], {}, { "data/a": "" });
    await run.start([...flags]);
    await run.edit([tool("execute_python_code", { code: "print(1)" })]);
    expect(await run.replay([...flags])).toMatchObject(outcome);
  });

  test("reads a mounted file again once it has changed, and appends to a mount once", async (context) => {
    const append = tool("fs_write", { path: "out/log", content: "x", append: true });
    const steps = [append, tool("fs_read", { path: "in/a" }, { save_as: "got" }), task("{{got.text}}")];
    const run = await runner(context, steps, {}, { "in/a": "old", "out/log": "" });
    const flags = ["--mount", "in", "--mount", "out:out:rw"];
    await run.start(flags);
    expect(await run.replay(flags)).toMatchObject({ result: "<old>", asked: [] });
    run.write("in/a", "new");
    const { result } = await run.replay(flags, { runDir: "third", stdin: "keep\n" });
    expect([result, run.read("out/log")]).toEqual(["<new>", "x"]);
  });
});
