import { describe, expect, test } from "vitest";
import { needs } from "../../../support/processes.js";
import { workflow } from "../../../support/project.js";
import { fanOut, PAYMENTS, runner, task, tool, WITH_PAY } from "../../../support/runs.js";

const ask = (prompt = "Send it?") => ({ input: { prompt } });
const draft = (text) => task(text, { save_as: "draft" });
const send = tool("pay", { to: "{{draft}}" });
const WAITS = { code: 3, questions: [{ prompt: "Send it?" }] };

describe.concurrent("an answer", () => {
  test.for([
    ["reworded", [draft("new"), draft("polish {{draft}}")]],
    ["added", [draft("old"), draft("polish {{draft}}"), draft("shorten {{draft}}")]],
    ["removed", [draft("old"), { set_variable: { name: "x", value: 1 } }]],
  ] as const)("is asked for again once a step before it is %s", async ([, edited], context) => {
    const rest = [ask(), ask("Sure?"), send];
    const run = await runner(context, [draft("old"), draft("polish {{draft}}"), ...rest], WITH_PAY, PAYMENTS);
    await run.start([], { stdin: "yes\n" });
    await run.edit([...edited, ...rest]);
    expect(await run.replay()).toMatchObject(WAITS);
    expect(await run.resume()).toMatchObject(WAITS);
    expect(await run.replay([], { runDir: "third" })).toMatchObject(WAITS);
  });

  test.for([
    ["is asked for again after an edit to", "new", "Send it?"],
    ["holds after a step is added to", "old", "Last?"],
  ])("%s another branch", async ([, text, prompt], context) => {
    const steps = (last, ...more) => {
      const branch = { if: { condition: "True", then: [task("a"), task("b"), task(last), ...more] } };
      return [{ parallel: [ask(), branch] }, ask("Last?")];
    };
    const run = await runner(context, steps("old"));
    await run.start();
    await run.resume(["--answer", "yes"]);
    await run.edit(steps(text, task("more")));
    expect(await run.resume()).toMatchObject({ code: 3, questions: [{ prompt }] });
  });

  test("holds when only later steps change, in every iteration of a wide loop", async (context) => {
    const loop = fanOut([1, 2, 3, 4, 5], [task("{{item}}"), ask()], { concurrency: 2 });
    const run = await runner(context, [loop, ask("Last?"), task("old")]);
    const { questions } = await run.start();
    await run.resume(questions.flatMap(({ id }) => ["--answer", `${id}=yes`]));
    await run.edit([loop, ask("Last?"), task("new")]);
    const done = { code: 0, asked: ["new"] };
    expect(await run.replay([], { stdin: "yes\n" })).toMatchObject(done);
    expect(await run.resume(["--answer", "yes"])).toMatchObject(done);
  });

  test("that waits in the journal, or comes with the command, is not taken for a new draft", async (context) => {
    const run = await runner(context, [draft("one"), ask(), send], WITH_PAY, PAYMENTS);
    await run.start();
    await run.spexc(["runs", "answer", "run", "yes"]);
    await run.edit([draft("two"), ask(), send]);
    expect(await run.resume()).toMatchObject(WAITS);
    await run.edit([draft("three"), ask(), send]);
    expect([await run.resume(["--answer", "yes"]), await run.resume()]).toMatchObject([WAITS, WAITS]);
    await run.resume(["--answer", "yes"]);
    expect(run.read("ledger.txt")).toBe("<three>\n");
  });

  test("to an approval is asked for again once the work before it is done again", async (context) => {
    const steps = (text) => [draft(text), tool("pay", { to: "Ann" }, { on_error: "continue" })];
    const run = await runner(
      context,
      steps("old"),
      { ...WITH_PAY, config: { enabled_tools: [], approve: ["pay"] } },
      PAYMENTS,
    );
    const approval = { code: 3, questions: [{ about: "approval" }] };
    await run.start();
    await run.edit(steps("new"));
    expect(await run.resume(["--answer", "yes"])).toMatchObject(approval);
    await run.resume(["--answer", "no"]);
    await run.edit(steps("newer"));
    expect([await run.replay(), run.read("ledger.txt")]).toMatchObject([approval, ""]);
  });

  test("is not recorded by a resume that is refused", async (context) => {
    const run = await runner(context, [draft("old"), send, ask()], WITH_PAY, PAYMENTS);
    await run.start();
    const before = run.journal();
    await run.edit([draft("new"), send, ask()]);
    expect([(await run.resume(["--answer", "yes"])).code, run.journal()]).toEqual([1, before]);
    await run.edit([draft("old"), send, ask()]);
    expect(await run.resume()).toMatchObject(WAITS);
  });
});

describe.concurrent("an approval", () => {
  const CALLS = {
    execute_python_code: { code: "print(1)" },
    shell_run: { text: "true" },
    fs_move: { src: "a", dst: "b" },
    fs_write: { path: "a", content: "" },
    string_replace: { path: "a", old_string: "x", new_string: "y" },
    view_file: { file_path: "a" },
  };

  test.for([
    ["shell_run", "execute_python_code", [], true],
    ["code_execute", "shell_run", [], true],
    ["fs_remove", "shell_run", [], true],
    ["fs_remove", "fs_move", [], true],
    ["write_file", "string_replace", [], true],
    ["fs_read", "view_file", [], true],
    ["web_fetch_urls", "shell_run", ["--allow-network"], true],
    ["web_fetch_urls", "shell_run", [], false],
    ["shell_run", "fs_write", [], false],
  ] as const)("of %s, for %s in a module with %j: %s", async ([approved, name, flags, isAsked], context) => {
    needs(context, "bwrap");
    const files = { "child.yaml": workflow([tool(name, CALLS[name])]) };
    const run = await runner(
      context,
      [{ call: { module: "child.yaml" } }],
      { config: { approve: [approved] } },
      files,
    );
    expect(await run.start([...flags])).toMatchObject(
      isAsked ? { code: 3, questions: [{ about: "approval" }] } : { code: 0 },
    );
  });

  test("covers a command in a fence", async (context) => {
    needs(context, "bwrap");
    const config = { approve: ["fs_remove"], enable_inline_tool_calls: true, enabled_tools: ["shell_run"] };
    const run = await runner(context, [task("tidy")], { config });
    run.model.answer = () => "```bash\nrm a\n```";
    expect((await run.start()).questions).toMatchObject([{ prompt: expect.stringContaining("rm a") }]);
  });
});
