import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { lastText } from "../../support/model-server.js";
import { delta, sse, SSE_HEADERS } from "../../support/models.js";
import { ROOT } from "../../support/processes.js";
import { project, workflow } from "../../support/project.js";
import { chain, echo, PAYMENTS, task, tool, WITH_PAY } from "../../support/runs.js";
import { callTool, withScript } from "../tools/custom/support.js";

/** Builds `workflow.yaml`, and runs an application whose `body` returns what the test looks at. It must print nothing else. */
async function application(folder, body, env = {}) {
  await folder.build();
  mkdirSync(folder.path("node_modules"), { recursive: true });
  if (!existsSync(folder.path("node_modules/spexc"))) symlinkSync(ROOT, folder.path("node_modules/spexc"));
  buildSync({
    stdin: {
      contents: `import { resume, run, RunError, start } from "spexc/runtime/library";
        import { workflow } from "./generated/workflow.js";
        console.log(JSON.stringify(await (async () => { ${body} })()));`,
      resolveDir: folder.dir,
    },
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    outfile: folder.path("app.mjs"),
  });
  const { code, stdout, stderr } = await folder.node(["app.mjs"], { env });
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return JSON.parse(stdout);
}

test("a signal stops a run, and a resume repeats no call", async (context) => {
  const folder = project(context, { "workflow.yaml": workflow(chain("one", "two")) });
  let stalls = 1;
  const begin = (response) => response.writeHead(200, SSE_HEADERS).write(sse([delta({ content: "Half" })]));
  const server = await folder.serve((body) =>
    lastText(body).startsWith("two") && stalls-- ? { respond: begin } : echo(body),
  );
  const [stopped, resumed] = await application(
    folder,
    `const stopper = new AbortController();
     const running = start(workflow, {}, { runDir: "run", signal: stopper.signal });
     for await (const { kind, step } of running.events())
       if (kind === "text" && step.name === "two") stopper.abort();
     return [await running.outcome, await resume(workflow, { runDir: "run" }).outcome];`,
    server.env,
  );
  expect(stopped).toMatchObject({ status: "interrupted", runDir: folder.path("run") });
  expect(resumed).toMatchObject({ status: "done", result: "<two <one>>", usage: { calls: 2 } });
  expect(server.requests.filter((body) => lastText(body) === "one")).toHaveLength(1);
});

test("each run has its own environment", async (context) => {
  const folder = project(context, { "workflow.yaml": workflow([task("Greet ${WHO}")]) });
  const servers = await Promise.all([folder.serve(echo), folder.serve(echo)]);
  const envs = servers.map(({ env }, index) => ({ ...env, WHO: `tenant ${index}` }));
  const results = await application(
    folder,
    `return await Promise.all(${JSON.stringify(envs)}.map((env) => run(workflow, {}, { env })));`,
  );
  expect(results).toEqual(["<Greet tenant 0>", "<Greet tenant 1>"]);
  expect(servers.map(({ requests }) => requests.length)).toEqual([1, 1]);
});

test("a question is put to `ask`, or pauses the run until a resume answers it", async (context) => {
  const folder = project(context, { "workflow.yaml": workflow([{ input: { prompt: "Which town?" } }]) });
  const [asked, paused, answered] = await application(
    folder,
    `const paused = await run(workflow, {}).catch((error) => error instanceof RunError && error.outcome);
     return [
       await run(workflow, {}, { ask: ({ prompt }) => prompt + " Oban" }),
       paused,
       await resume(workflow, { runDir: paused.runDir, answers: [{ text: "Wick" }] }).outcome,
     ];`,
  );
  expect(asked).toBe("Which town? Oban");
  expect(paused).toMatchObject({ status: "paused", questions: [{ id: "1#1", prompt: "Which town?" }] });
  expect(answered).toMatchObject({ status: "done", result: "Wick" });
});

test("a run that cannot start says why, and makes no folder", async (context) => {
  const folder = project(context, {
    ...PAYMENTS,
    "workflow.yaml": workflow([tool("pay", { to: "{{to}}" })], { ...WITH_PAY, inputs: { to: "string" } }),
  });
  const messages = await application(
    folder,
    `const functions = [await import("./tools.ts")];
     const tries = [[{}, functions], [{ to: "a", too: "b" }, functions], [{ to: new Map() }, functions], [{ to: "a" }]];
     return await Promise.all(tries.map(([inputs, functions]) => start(workflow, inputs, { functions }).outcome.catch((error) => error.message)));`,
  );
  expect(messages).toEqual([
    "test needs the input `to`",
    "test has no input `too`. Its inputs: to",
    "the input holds a Map at `to`, which is not JSON",
    expect.stringContaining("needs the function `pay`"),
  ]);
  expect(existsSync(folder.path(".spexc"))).toBe(false);
});

test("a resume after an edit that moves a payment does not pay again", async (context) => {
  const steps = [tool("pay", { to: "Ada" }), { input: { prompt: "More?" } }];
  const folder = project(context, { ...PAYMENTS, "workflow.yaml": workflow(steps, WITH_PAY) });
  const options = '{ runDir: "run", functions: [await import("./tools.ts")] }';
  await application(folder, `return await start(workflow, {}, ${options}).outcome;`);
  folder.write("workflow.yaml", workflow([{ if: { condition: "1 == 1", then: steps } }], WITH_PAY));
  const outcome = await application(folder, `return await resume(workflow, ${options}).outcome;`);
  expect(outcome).toMatchObject({ status: "paused", questions: [{ about: "input", prompt: "More?" }] });
  expect(folder.read("ledger.txt")).toBe("Ada\n");
});

test("functions given by URL run in a thread, as in a bundle", async (context) => {
  const folder = project(context, {
    "tools.mjs":
      "/** Where. */\nexport function where() { console.log('hi'); return String(process.env.SPEXC_WORKSPACE); }",
    "workflow.yaml": workflow([tool("where", {})], { tools: ["tools.mjs"] }),
  });
  const { notices, result } = await application(
    folder,
    `const running = start(workflow, {}, { runDir: "run", functions: [new URL("tools.mjs", import.meta.url)] });
     const notices = [];
     for await (const event of running.events()) if (event.kind === "notice") notices.push(event.message);
     return { notices, ...(await running.outcome) };`,
  );
  expect({ notices, result }).toEqual({ notices: ["hi"], result: folder.path("run/workspace") });
});

test("a function that never returns cannot hold up a time-out", async (context) => {
  const folder = project(context, {
    "tools.ts": "/** Waits. */\nexport function stall(): Promise<string> { return new Promise(() => {}); }",
    "workflow.yaml": workflow([tool("stall", {}, { timeout: 0.1 })], { tools: ["tools.ts"] }),
  });
  expect(
    await application(
      folder,
      'return await start(workflow, {}, { functions: [await import("./tools.ts")] }).outcome;',
    ),
  ).toMatchObject({ status: "failed", step: { id: "1" } });
});

test("a dozen runs each start their MCP server, and Node has nothing to warn of", async (context) => {
  const folder = await withScript(context, { tools: [{ name: "hello" }] }, [callTool("hello")]);
  const results = await application(
    folder,
    `const { signal } = new AbortController();
     return await Promise.all(Array.from({ length: 12 }, () => run(workflow, {}, { signal })));`,
  );
  expect(results).toEqual(Array(12).fill(expect.stringContaining("hello")));
});

test("a step with no list of tools is offered the same ones as in the bundle", async (context) => {
  const folder = project(context, {
    "workflow.yaml": "name: free\ngoal: Roam\nworkflow:\n  - task: { instruction: Go }",
  });
  const server = await folder.serve(echo);
  await application(folder, 'return await run(workflow, {}, { sandbox: "none" });', server.env);
  await folder.spexc(["run", "workflow.yaml", "--sandbox", "none"], { env: server.env });
  expect(server.requests[0].tools.length).toBeGreaterThan(10);
  expect(server.requests[0]).toEqual(server.requests[1]);
});

test("`overrides` cannot change a program's tools or guards", async (context) => {
  const folder = project(context, { "workflow.yaml": workflow([{ return: "Done now" }]) });
  const outcomes = await application(
    folder,
    `const all = [{ approve: [] }, { enabledTools: ["shell_run"] }, { temperature: 1 }];
     return await Promise.all(all.map((overrides) => run(workflow, {}, { overrides }).catch(String)));`,
  );
  expect(outcomes).toEqual([
    expect.stringContaining("`overrides` cannot set `approve`"),
    expect.stringContaining("`overrides` cannot set `enabledTools`"),
    "Done now",
  ]);
});
