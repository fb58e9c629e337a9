import { appendFileSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { lastText } from "../../../support/model-server.js";
import { execute, needs } from "../../../support/processes.js";
import { workflow } from "../../../support/project.js";
import { chain, echo, fanOut, never, PAYMENTS, runner, task, tool, WITH_PAY } from "../../../support/runs.js";
import { until } from "../../../support/waiting.js";

const ABC = chain("a", "b", "c");
const refusing = (prefix) => (body) => (lastText(body).startsWith(prefix) ? { status: 500 } : echo(body));
const paying = (body) =>
  lastText(body) === "settle" ? { call: { name: "pay", arguments: { to: "Ann" } } } : echo(body);

describe.concurrent("a run that stops", () => {
  test("is killed while a request hangs, and repeats only that request", async (context) => {
    const run = await runner(context, ABC);
    await run.stopAt("c");
    const { asked, result, usage, stderr } = await run.resume();
    expect({ asked, result }).toEqual({ asked: ["c <b <a>>"], result: "<c <b <a>>>" });
    expect(usage).toMatchObject({ calls: 3, inputTokens: 30, outputTokens: 15 });
    expect(stderr).toMatch(/^3 model calls, 45 tokens, \$0\.0+[1-9]\d*, [\d.]+ s .*Run folder: run$/m);
    expect((await run.resume([], { env: { OPENAI_API_KEY: "", OPENAI_BASE_URL: "" } })).result).toBe(result);
  });

  test("stops cleanly on Ctrl-C, and prints a command that continues it", async (context) => {
    const run = await runner(context, ABC);
    const { code, status, stderr } = await run.stopAt("b", ["--concurrency", "2"], {
      signal: "SIGINT",
      runDir: "my run",
    });
    expect({ code, status }).toEqual({ code: 130, status: "interrupted" });
    const [, command] = /^To continue: (.*)/m.exec(stderr);
    expect(command).toContain("--concurrency 2");
    const { stdout } = await execute("sh", ["-c", command], { cwd: run.dir, env: run.server.env });
    expect(JSON.parse(stdout).result).toBe("<c <b <a>>>");
    expect(run.server.requests.map(lastText)).toEqual(["a", "b <a>", "b <a>", "c <b <a>>"]);
  });

  test("keeps its inputs, variables and overrides", async (context) => {
    const steps = [
      task("a {{who}} ${EARLY}"),
      task("b {{prev_output}} {{table}} ${LATE:-none} ${UNSET:-none}"),
    ];
    const run = await runner(
      context,
      steps,
      { inputs: { who: "string", table: "any" } },
      { "in.json": '{"table": {"2": "x", "1": "y"}}' },
    );
    const args = ["--param", "who=Ann", "--params", "in.json", "--model", "gpt-4o", "--temperature", "0.5"];
    await run.stopAt("b", args, { env: { EARLY: "e", LATE: "l" } });
    const { requests, stderr } = await run.resume([], { env: { LATE: "other", UNSET: "set" } });
    expect(requests).toEqual([run.server.requests[1]]);
    expect(requests[0]).toMatchObject({ model: "gpt-4o", temperature: 0.5 });
    expect(lastText(requests[0])).toBe("b <a Ann e> {'2': 'x', '1': 'y'} l none");
    expect(stderr).toContain("keeps the values that it began with for LATE, UNSET");
  });

  test("is found by --resume alone, and keeps its scripted replies", async (context) => {
    const steps = [{ input: { prompt: "Name", save_as: "who" } }, task("hi {{who}}")];
    const run = await runner(context, steps, {}, { "replies.yaml": '"*": scripted' });
    await run.node([run.bundle(), "--replies", "replies.yaml"]);
    const { stdout } = await run.node([run.bundle(), "--resume"], { stdin: "Ann\n", env: run.server.env });
    expect([stdout, run.server.requests]).toEqual(["scripted\n", []]);
  });

  test("pauses inside a module, and repeats nothing of the caller", async (context) => {
    const child = workflow([task("child"), { input: { prompt: "Go on?" } }, task("end {{user_input}}")]);
    const run = await runner(
      context,
      [task("parent"), { call: { module: "child.yaml" } }],
      {},
      { "child.yaml": child },
    );
    expect((await run.start()).code).toBe(3);
    expect((await run.resume([], { stdin: "yes\n" })).asked).toEqual(["end yes"]);
  });

  test("gets back a workspace that was lost", async (context) => {
    const steps = [
      tool("fs_write", { path: "a/b.txt", content: "kept" }),
      { input: { prompt: "Go on?" } },
      tool("fs_read", { path: "a/b.txt" }),
    ];
    const run = await runner(context, steps);
    await run.start();
    rmSync(run.path("run/workspace"), { recursive: true });
    expect((await run.resume([], { stdin: "\n" })).result.text).toBe("kept");
  });

  test("stops when the disk is full, whatever on_error says, and can continue", async (context) => {
    const run = await runner(context, [
      task("a"),
      task("b {{prev_output}}", { on_error: "continue", retry: 2 }),
      task("c {{prev_output}}"),
    ]);
    run.model.answer = (body) => (lastText(body).startsWith("b") ? "x".repeat(20_000) : "short");
    const full = await execute("sh", ["-c", `ulimit -f 16; exec node ${run.bundle()} --run-dir run`], {
      cwd: run.dir,
      env: run.server.env,
    });
    expect([full.code, run.server.requests.length]).toEqual([1, 2]);
    expect(full.stderr).toMatch(/cannot write run.journal.jsonl: EFBIG[^]*To continue/);
    const { code, asked } = await run.resume();
    expect([code, asked.map((text) => text[0])]).toEqual([0, ["b", "c"]]);
  });

  test.for([
    ["a reply", task("b", { on_error: "continue" })],
    ["a file", tool("fs_write", { path: "b", content: "b".repeat(200_000) }, { on_error: "continue" })],
  ] as const)(
    "stops when %s finds a real disk full, and continues with more room",
    async ([, step], context) => {
      needs(context, "bwrap");
      const run = await runner(context, [
        tool("fs_write", { path: "a", content: "a" }),
        step,
        task("c {{prev_output}}"),
      ]);
      run.model.answer = (body) =>
        lastText(body) === "b" ? "b".repeat(200_000) : `${lastText(body).length > 2}`;
      const disk = ["--dev-bind", "/", "/", "--size", "65536", "--tmpfs", run.path("small")];
      const script = `node ${run.bundle()} --sandbox none --run-dir small/run; echo $?; cp -a small/run run`;
      const full = await execute("bwrap", [...disk, "sh", "-c", script], {
        cwd: run.dir,
        env: run.server.env,
      });
      expect(full.stdout.trim(), full.stderr).toBe("1");
      expect(full.stderr).toMatch(/ENOSPC[^]*To continue/);
      expect(String((await run.resume(["--sandbox", "none"])).result)).toBe("true");
    },
  );
});

describe.concurrent("the run folder", () => {
  test("has one owner, by whatever path, until that process dies", async (context) => {
    const run = await runner(context, ABC);
    run.model.answer = never;
    const first = run.start();
    await until(() => run.server.requests.length > 0);
    symlinkSync("run", run.path("alias"));
    const second = await run.resume([], { runDir: "alias" });
    expect([second.code, second.stderr]).toEqual([
      1,
      "error: the run in alias is in use: another process is running it\n",
    ]);
    expect((await run.spexc(["runs", "run"])).stdout).toContain("test: running");
    first.child.kill("SIGKILL");
    await first;
    expect((await run.spexc(["runs", "run"])).stdout).toContain("test: crashed");
    run.model.answer = echo;
    expect((await run.resume()).code).toBe(0);
  });

  test("drops a torn last line, and refuses damage elsewhere without a change", async (context) => {
    const run = await runner(context, ABC);
    await run.stopAt("c");
    const sound = run.journal();
    for (const damaged of [sound.replace('"<a>"', '"<z>"'), sound.split("\n").toSpliced(2, 1).join("\n")]) {
      run.write("run/journal.jsonl", `${damaged}{"torn`);
      const { code, stderr, asked } = await run.resume();
      expect([code, asked, run.journal()]).toEqual([1, [], `${damaged}{"torn`]);
      expect(stderr).toContain("is damaged at line 3");
    }
    run.write("run/journal.jsonl", sound);
    appendFileSync(run.path("run/journal.jsonl"), '{"kind":"model","st');
    expect((await run.resume()).asked).toEqual(["c <b <a>>"]);
    expect(run.history().end.status).toBe("done");
  });

  test("is private, and keeps the value of a key that the author put in a prompt", async (context) => {
    const steps = [
      task("use ${SHOP_API_KEY}"),
      tool("fs_write", { path: "a", content: "b" }),
      task("b {{prev_output}} ${SHOP_API_KEY}"),
    ];
    const run = await runner(context, steps);
    await run.stopAt("b", [], { env: { SHOP_API_KEY: "first-secret-1234" } });
    const { asked } = await run.resume([], { env: { SHOP_API_KEY: "second-secret-5678" } });
    expect(asked).toEqual([expect.stringMatching(/^b .* first-secret-1234$/)]);
    expect(run.journal()).not.toMatch(/second-secret|test-key/);
    for (const name of ["", "journal.jsonl", "workspace", "files"])
      expect(statSync(run.path(`run/${name}`)).mode & 0o077).toBe(0);
  });

  test("holds no key that is sent to a model from a variable of any name", async (context) => {
    const model_kwargs = {
      api_key: "${GATEWAY}",
      extra_headers: { "X-Auth": "Basic ${TEAM}", "X-Title": "${TITLE}" },
    };
    const child = workflow(ABC, { config: { model_kwargs } });
    const run = await runner(context, [{ call: { module: "child.yaml" } }], {}, { "child.yaml": child });
    const env = (age) => ({ GATEWAY: `${age}-secret-1`, TEAM: `${age}-secret-2`, TITLE: "a-plain-title" });
    await run.stopAt("c", [], { env: env("old") });
    expect(await run.resume([], { env: env("new") })).toMatchObject({ code: 0, asked: ["c <b <a>>"] });
    expect(run.journal()).not.toMatch(/-secret-|a-plain-title/);
  });

  test("is not made for a wrong command", async (context) => {
    const run = await runner(context, [task("{{who}}")], { inputs: { who: "string" } });
    const wrong = [
      ["", 1, "needs the input `who`"],
      ["--nonsense", 2, "--nonsense"],
      ["--resume", 2, "no run to resume"],
      ["--offline", 2, "--offline needs --replay"],
      ["--replay-steps 2", 2, "needs --replay"],
      ["--replay nowhere", 2, "there is no run in nowhere"],
      ["--budget-time soon", 2, "--budget-time must be"],
      ["--concurrency 1.5", 2, "whole number"],
      ["--param who=a --answer 1=x", 2, "only a resumed run"],
      ["--param who=a --workspace_dir .", 2, "inside the workspace"],
      ["--param who=a --budget-usd 1 --model home-made", 1, "the price of home-made is unknown"],
    ] as const;
    for (const [args, code, message] of wrong)
      expect(await run.start(args.split(" ").filter(Boolean))).toMatchObject({
        code,
        stderr: expect.stringContaining(message),
      });
    expect([readdirSync(run.dir).toSorted(), run.server.requests]).toEqual([
      ["generated", "workflow.yaml"],
      [],
    ]);
  });

  test("takes the original's flags", async (context) => {
    const run = await runner(
      context,
      [tool("fs_read", { path: "given.txt" })],
      {},
      { "mine/given.txt": "hello" },
    );
    const original =
      "--output_dir out --workspace_dir mine --workflow_file workflow.yaml --no_dashboard --plan_revision_max_steps 2 --mcp_timeout 90 --mcp_url http://localhost:7002/mcp --image some:tag --trace_path out/trace.jsonl";
    const { stdout, stderr } = await run.node([run.bundle(), ...original.split(" ")]);
    expect(stdout, stderr).toContain("hello");
    expect(stderr.match(/^warning:/gm)).toHaveLength(4);
    const replayed = await run.node([
      run.bundle(),
      "--replay_trace",
      "out/trace.jsonl",
      "--offline",
      "--output_dir",
      "new",
    ]);
    expect([replayed.stdout, readFileSync(run.path("new/workspace/given.txt"), "utf8")]).toEqual([
      stdout,
      "hello",
    ]);
  });
});

describe.concurrent("a tool with side effects", () => {
  test("is not repeated when the model fails after it", async (context) => {
    const run = await runner(context, [task("settle")], WITH_PAY, PAYMENTS);
    let failures = 2;
    run.model.answer = (body) =>
      lastText(body) !== "settle" && failures-- > 0 ? { status: 500 } : paying(body);
    expect((await run.start()).code).toBe(1);
    const { result, asked } = await run.resume([], { env: { LLM_RETRIES: "1" } });
    expect([result, asked.length, run.read("ledger.txt")]).toEqual(['<"paid Ann">', 2, "Ann\n"]);
  });

  test.for([
    ["unknown", "Ann\n", /outcome is unknown/],
    ["repeat", "Ann\nAnn\n", /paid Ann/],
  ] as const)(
    "that was cut short waits for a person, who says %s",
    async ([answer, ledger, told], context) => {
      const run = await runner(context, [task("settle")], WITH_PAY, { ...PAYMENTS, crash: "" });
      run.model.answer = paying;
      await run.start();
      for (const paused of [
        await run.resume(),
        await run.resume([], { stdin: "\nyes\n" }),
        await run.replay(),
      ])
        expect(paused).toMatchObject({ code: 3, asked: [], questions: [{ id: "1#1.1", about: "doubt" }] });
      const { result } = await run.resume(["--answer", answer]);
      expect([result, run.read("ledger.txt")]).toEqual([expect.stringMatching(told), ledger]);
    },
  );

  test.for([0, 1])(
    "whose outcome stays unknown is not run by a resume, or by retry: %i",
    async (retry, context) => {
      const run = await runner(context, [tool("pay", { to: "Ann" }, { retry })], WITH_PAY, {
        ...PAYMENTS,
        crash: "",
      });
      await run.start();
      expect((await run.resume([], { stdin: "unknown\n" })).code).toBe(retry ? 3 : 1);
      expect([(await run.resume()).code, run.read("ledger.txt")]).toEqual([3, "Ann\n"]);
      expect((await run.resume(["--answer", "repeat"])).result).toBe("paid Ann");
    },
  );

  test("that is cut short twice asks twice, and is not forgotten when its step moves", async (context) => {
    const steps = [tool("pay", { to: "Ann" })];
    const run = await runner(context, steps, WITH_PAY, { ...PAYMENTS, crash: "" });
    await run.start();
    await run.resume();
    run.write("crash", "");
    await run.resume(["--answer", "repeat"]);
    expect((await run.resume()).code).toBe(3);
    await run.edit([{ set_variable: { name: "x", value: 1 } }, ...steps]);
    expect(await run.resume()).toMatchObject({
      code: 3,
      questions: [{ id: expect.stringMatching(/^2#/), about: "doubt" }],
    });
    expect(run.read("ledger.txt")).toBe("Ann\nAnn\n");
  });
});

describe.concurrent("a failure", () => {
  test("of a tool step is tried again on resume", async (context) => {
    const run = await runner(context, [task("a"), tool("fs_read", { path: "late.txt" })]);
    expect((await run.start()).code).toBe(1);
    run.write("run/workspace/late.txt", "here");
    expect(await run.resume()).toMatchObject({ asked: [], result: { text: "here" } });
  });

  test("of its own `ensures` has a read or a question done again, but no side effect", async (context) => {
    const steps = [
      tool("fs_write", { path: "state.txt", content: "busy" }),
      tool("fs_read", { path: "state.txt" }, { ensures: "result.text == 'ready'" }),
      { input: { prompt: "To whom?", ensures: "result != 'nobody'" } },
      tool("pay", { to: "{{user_input}}" }, { ensures: "result == 'receipt'" }),
    ];
    const run = await runner(context, steps, { tools: ["tools.ts"] }, PAYMENTS);
    expect((await run.start()).message).toContain("ready");
    run.write("run/workspace/state.txt", "ready");
    expect((await run.resume([], { stdin: "nobody\n" })).message).toContain("nobody");
    expect((await run.resume([], { stdin: "Ann\n" })).message).toContain("receipt");
    expect([(await run.resume()).code, run.read("ledger.txt")]).toEqual([1, "Ann\n"]);
  });

  test.for([{ output: "integer" }, { ensures: "result == 7" }])(
    "to meet %j is asked again, but not the tool calls before it",
    async (demand, context) => {
      const run = await runner(context, [task("settle", demand)], WITH_PAY, PAYMENTS);
      run.model.answer = paying;
      const failed = await run.start();
      run.model.answer = () => "7";
      const { result, asked, usage } = await run.resume();
      expect([failed.code, Number(result), asked, run.read("ledger.txt")]).toEqual([
        1,
        7,
        ['"paid Ann"'],
        "Ann\n",
      ]);
      expect(usage.calls).toBe(failed.usage.calls + 1);
    },
  );

  const handled = (instruction) => [
    task(instruction, { retry: 1, on_error: [task("handle {{error}}")] }),
    task("last {{prev_output}}"),
  ];

  test("that was handled takes the same path on resume, though the model is back", async (context) => {
    const run = await runner(context, handled("risky"));
    run.model.answer = refusing("risky");
    const { asked } = await run.stopAt("last");
    run.model.answer = echo;
    expect((await run.resume()).asked).toEqual(asked.slice(-1));
    expect(await run.replay(["--offline"])).toMatchObject({ code: 0, result: `<${asked.at(-1)}>` });
  });

  test("that was handled is not carried into a changed program", async (context) => {
    const run = await runner(context, handled("risky"));
    run.model.answer = refusing("risky");
    await run.stopAt("last");
    run.model.answer = echo;
    await run.edit(handled("safe"));
    expect((await run.replay()).result).toBe("<last <safe>>");
    expect((await run.resume()).result).toBe("<last <safe>>");
  });

  test("in a fan-out, or by a timeout around inner retries, is survived and replayed", async (context) => {
    const files = {
      "wide.yaml": workflow([fanOut(["bad", "slow"], [task("{{item}}"), task("more {{prev_output}}")])]),
      "stuck.yaml": workflow([task("hang", { retry: 3, on_error: [task("inner handler")] })]),
    };
    const steps = [
      { call: { module: "wide.yaml", on_error: [task("first {{error}}", { save_as: "one" })] } },
      { call: { module: "stuck.yaml", timeout: 0.3, on_error: [task("second {{error}}")] } },
      task("last {{prev_output}}"),
    ];
    const run = await runner(context, steps, {}, files);
    const answers = {
      bad: () => ({ status: 400 }),
      slow: () => ({ say: "late", delayMs: 300 }),
      hang: never,
    };
    run.model.answer = (body) => (answers[lastText(body)] ?? echo)(body);
    await run.stopAt("last");
    run.model.answer = echo;
    const { asked, result } = await run.resume();
    expect(asked).toEqual(["last <second timed out after 0.3 s>"]);
    expect(await run.replay(["--offline"])).toMatchObject({ code: 0, result });
  });
});

describe.concurrent("a changed program", () => {
  test("says which steps are outdated, and reuses only calls that are the same", async (context) => {
    const steps = (first) => [
      task(first, { name: "one", save_as: "x" }),
      task("fixed", { save_as: "y" }),
      task("b {{x}}", { name: "three" }),
      task("c {{prev_output}} {{y}}"),
    ];
    const run = await runner(context, steps("old"));
    await run.stopAt("c");
    await run.edit([task("inserted"), ...steps("new")]);
    const { asked, result, stderr } = await run.resume();
    expect(asked.toSorted()).toEqual(["b <new>", "c <b <new>> <fixed>", "inserted", "new"]);
    expect(stderr).toMatch(/are outdated.*: 1 \(one\), 3 \(three\)/);
    expect(await run.resume()).toMatchObject({ asked: [], result });
  });

  test("continues in silence if only later steps differ", async (context) => {
    const run = await runner(context, ABC);
    await run.stopAt("c");
    await run.edit(chain("a", "b", "z"));
    const { asked, stderr } = await run.resume();
    expect(asked).toEqual(["z <b <a>>"]);
    expect(stderr).not.toContain("outdated");
  });

  test("or input is refused if tools have acted on the old one, and the run is left as it was", async (context) => {
    const steps = [
      task("a {{who}}"),
      tool("fs_write", { path: "out", content: "{{prev_output}}" }),
      task("c {{prev_output}}"),
    ];
    const run = await runner(context, steps, { inputs: { who: "string" } });
    await run.stopAt("c", ["--param", "who=Ann"]);
    const before = run.journal();
    const { code, asked, stderr } = await run.resume(["--param", "who=Bo"]);
    expect([code, asked, run.journal()]).toEqual([1, [], before]);
    expect(stderr).toMatch(/are outdated.*: 1, 2 \(fs_write\)[^]*--replay run --param who=Bo/);
    await run.edit([steps[0], task("c")]);
    expect([(await run.resume()).code, run.journal()]).toEqual([1, before]);
    await run.edit(steps);
    expect([(await run.resume()).code, run.read("run/workspace/out")]).toEqual([0, "<a Ann>"]);
  });
});
