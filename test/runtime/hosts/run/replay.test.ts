import { existsSync, mkdirSync, readdirSync, readlinkSync, rmSync, statSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Snapshots } from "../../../../runtime/journal/snapshots.js";
import { lastText } from "../../../support/model-server.js";
import { needs } from "../../../support/processes.js";
import { project } from "../../../support/project.js";
import { chain, echo, fanOut, PAYMENTS, runner, task, tool, WITH_PAY } from "../../../support/runs.js";
import { filesIn } from "../../../support/scratch.js";
import { eventually } from "../../../support/waiting.js";

const write = (path, content) => tool("fs_write", { path, content });

describe.concurrent("--replay", () => {
  test("runs only the edited step and what depends on it, though steps are inserted and moved", async (context) => {
    const [x, y] = [task("x", { save_as: "x" }), task("y", { save_as: "y" })];
    const rest = [
      task("from {{x}}", { save_as: "p" }),
      task("from {{y}}", { save_as: "q" }),
      task("{{p}} {{q}}"),
    ];
    const run = await runner(context, [x, y, ...rest]);
    await run.start();
    const old = filesIn(run.path("run"));
    await run.edit([task("new"), task("Y", { save_as: "y" }), x, ...rest]);
    const { asked, usage, stderr } = await run.replay();
    expect(asked.toSorted()).toEqual(["<from <x>> <from <Y>>", "Y", "from <Y>", "new"]);
    expect(usage.calls).toBe(4);
    expect(stderr).toContain("✓ 3 task (reused)");
    expect(filesIn(run.path("run"))).toEqual(old);
  });

  test("keeps identical requests apart, in their order, and asks anew for one more", async (context) => {
    const rolls = (count) => [
      fanOut([1, 2, 3, 4].slice(0, count), [task("roll")], { collect: "all" }),
      { return: "all" },
    ];
    const run = await runner(context, rolls(3));
    run.model.answer = (_, index) => ({ say: `roll ${index}`, delayMs: Math.max(0, 90 - 40 * index) });
    const { result } = await run.start();
    await run.edit([{ set_variable: { name: "shift", value: 1 } }, ...rolls(4)]);
    expect(await run.replay()).toMatchObject({ asked: ["roll"], result: [...result, "roll 3"] });
  });

  test("inherits the run's id, inputs and answers, and is itself resumable", async (context) => {
    const steps = (last) => [
      { input: { prompt: "Name" } },
      ...chain("${AGENTSPEX_RUN_ID} ${AGENTSPEX_RUN_SANDBOX_DIR_ABS} {{topic}} {{user_input}}", last),
      task("after {{user_input}}"),
    ];
    const run = await runner(context, steps("old"), { inputs: { topic: "string" } });
    const { asked } = await run.start(["--param", "topic=tides"], { stdin: "Ann\n" });
    expect(asked.join()).toMatch(/test_\S+ \/workspace\/outputs tides Ann/);
    await run.edit(steps("new"));
    await run.stopAt("new", ["--replay", "run"], { runDir: "again" });
    const resumed = await run.resume([], { runDir: "again" });
    expect(resumed.asked).toEqual([expect.stringMatching(/^new </)]);
  });

  test("restores a tool's files and does not run it, unless the workspace differs", async (context) => {
    const steps = (text) => [
      write("a.txt", text),
      tool("pay", { to: "Ann" }),
      tool("fs_read", { path: "a.txt" }, { save_as: "got" }),
      write("deep/b.txt", "{{got.text}}!"),
    ];
    const run = await runner(context, steps("one"), WITH_PAY, PAYMENTS);
    await run.start();
    await run.replay();
    expect([filesIn(run.path("again/workspace")), run.read("ledger.txt")]).toEqual([
      { "a.txt": "one", "deep/b.txt": "one!" },
      "Ann\n",
    ]);
    await run.edit(steps("two"));
    await run.replay([], { runDir: "third", stdin: "keep\n" });
    expect(run.read("third/workspace/deep/b.txt")).toBe("two!");
  });

  test("restores removals, links and programs that a shell made, and the new run stands alone", async (context) => {
    needs(context, "bwrap");
    const shell = (text) => tool("shell_run", { text });
    const run = await runner(context, [
      shell("mkdir d; echo $RANDOM > d/f; echo x > gone; cp d/f go; chmod +x go"),
      shell("rm gone; ln -s d/f link; mkdir empty"),
    ]);
    await run.start();
    expect((await run.replay(["--offline"])).code).toBe(0);
    const expected = filesIn(run.path("run/workspace"));
    rmSync(run.path("run"), { recursive: true });
    await run.start(["--replay", "again", "--offline"], { runDir: "third" });
    expect(filesIn(run.path("third/workspace"))).toEqual(expected);
    expect(readlinkSync(run.path("third/workspace/link"))).toBe("d/f");
    expect([
      existsSync(run.path("third/workspace/empty")),
      statSync(run.path("third/workspace/go")).mode & 0o100,
    ]).toEqual([true, 0o100]);
  });

  test("serves parallel writers in their recorded order, and keeps no file of an edited one", async (context) => {
    const steps = (items) => [
      fanOut(items, [
        task("{{item}}"),
        write("{{item}}.txt", "{{prev_output}}"),
        tool("fs_list", { path: "." }),
      ]),
    ];
    const run = await runner(context, steps(["a", "b", "c", "d", "e", "f"]));
    run.model.answer = (body) => ({ say: echo(body), delayMs: "abc".includes(lastText(body)) ? 150 : 0 });
    const { result } = await run.start();
    expect(await run.replay(["--offline"])).toMatchObject({ code: 0, result });
    expect(filesIn(run.path("again/workspace"))).toEqual(filesIn(run.path("run/workspace")));
    await run.edit(steps(["a", "b", "c", "d", "Z", "f"]));
    expect((await run.replay([], { runDir: "third" })).asked).toEqual(["Z"]);
    expect(
      Object.keys(filesIn(run.path("third/workspace")))
        .toSorted()
        .join(),
    ).toBe("Z.txt,a.txt,b.txt,c.txt,d.txt,f.txt");
  });

  test("serves a writer that ran beside a call which timed out, and the calls after both", async (context) => {
    const hang = tool("hang", {}, { timeout: 2, on_error: "continue" });
    const round = [
      {
        if: {
          condition: "item == 'a'",
          then: [hang],
          else: [tool("touch", { name: "first" }), task("wait")],
        },
      },
      tool("touch", { name: "{{item}}" }),
    ];
    const run = await runner(
      context,
      [fanOut(["b", "a"], round)],
      { tools: ["tools.ts"], config: { enabled_tools: ["hang", "touch"] } },
      {
        "tools.ts": `import { once } from "node:events";
          import { writeFileSync } from "node:fs";
          /** Makes a file. */
          export function touch(name: string): void {
            writeFileSync(process.env.SPEXC_WORKSPACE + "/" + name, "");
          }
          /** Waits. */
          export async function hang(signal: AbortSignal): Promise<void> {
            if (!signal.aborted) await once(signal, "abort");
            signal.throwIfAborted();
          }`,
      },
    );
    run.model.answer = () => eventually(() => (run.read("run/workspace/a"), "go"));
    const { result } = await run.start();
    expect(await run.replay(["--offline"])).toMatchObject({ code: 0, result });
    expect(filesIn(run.path("again/workspace"))).toEqual(filesIn(run.path("run/workspace")));
  });

  test("runs a tool again if the kept copy of its file is damaged", async (context) => {
    const run = await runner(context, [write("a.txt", "right")]);
    await run.start();
    run.write(`run/files/${readdirSync(run.path("run/files"))[0]}`, "wrong");
    await run.replay();
    expect(run.read("again/workspace/a.txt")).toBe("right");
  });

  test("--replay-steps takes the first steps as recorded, and runs the rest", async (context) => {
    const run = await runner(context, chain("a", "b", "c"));
    await run.start();
    await run.edit(chain("A", "b", "c"));
    const { asked, stderr } = await run.replay(["--replay-steps", "2"]);
    expect(asked).toEqual(["c <b <a>>"]);
    expect(stderr).toContain("step 1: its request has changed, but its recorded result is used");
  });

  test("--offline needs no key, and fails on a new request whatever on_error says", async (context) => {
    const run = await runner(context, [task("a", { on_error: "continue" })]);
    await run.start();
    const env = { OPENAI_API_KEY: "", OPENAI_BASE_URL: "" };
    expect(await run.replay(["--offline"], { env })).toMatchObject({ code: 0, result: "<a>" });
    await run.edit([task("b", { on_error: "continue", name: "edited" })]);
    const { code, asked, message } = await run.replay(["--offline"], { runDir: "third" });
    expect([code, asked, message]).toEqual([
      1,
      [],
      "the run is offline, and no recorded result matches the model request in step 1 (edited)",
    ]);
  });

  test("a restored file never goes through a link", async (context) => {
    const user = project(context, {
      "old/workspace/d/f": "new",
      "old/workspace/g": "new",
      "outside/f": "mine",
      "outside/h": "mine",
    });
    const changes = await new Snapshots(user.path("old/workspace"), user.path("old"), []).scan();
    mkdirSync(user.path("new/workspace"), { recursive: true });
    for (const [name, target] of [
      ["d", "outside"],
      ["e", "outside"],
      ["g", "outside/f"],
    ])
      symlinkSync(user.path(target), user.path(`new/workspace/${name}`));
    const snapshots = new Snapshots(user.path("new/workspace"), user.path("new"), []);
    expect((await snapshots.scan()).map(([, state]) => state.split(":")[0])).toEqual([
      "link",
      "link",
      "link",
    ]);
    await snapshots.restore([["e/h", null], ...changes.filter(([path]) => path !== "d")], user.path("old"));
    expect(filesIn(user.path("outside"))).toEqual({ f: "mine", h: "mine" });
    expect([user.read("new/workspace/d/f"), user.read("new/workspace/g")]).toEqual(["new", "new"]);
    expect(await snapshots.restore([["../outside/f", null]], user.path("old"))).toBe(false);
  });
});
