import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { lastText } from "../../../support/model-server.js";
import { needs, ROOT } from "../../../support/processes.js";
import { project, workflow } from "../../../support/project.js";
import { runner, task, tool } from "../../../support/runs.js";
import { filesIn } from "../../../support/scratch.js";
import { withScript } from "../../tools/custom/support.js";
import { deployment } from "../server/support.js";

const KEY = "made-up-Qx7Lw2Xv9Tf81K";
const ROTATED = "made-up-Hn3Rb8Jc5Ym20D";
const TOOLS = {
  "ledger.txt": "",
  "tools.ts": `import { appendFileSync } from "node:fs";

/** Keep what is given. */
export function keep({ given }: { given: unknown }): string {
  appendFileSync("ledger.txt", JSON.stringify(given) + "\\n");
  return "kept";
}

/** Give a link to the shop. */
export function link(): string {
  return "https://shop.invalid/" + process.env.S3_KEY_PREFIX + "?token=" + process.env.SHOP_TOKEN;
}

/** Fail. */
export function fail(): string {
  throw new Error("refused " + encodeURIComponent(process.env.SHOP_TOKEN!));
}
`,
};
const WITH_TOOLS = { tools: ["tools.ts"] };
const pause = { input: { prompt: "Go?", save_as: "ok" } };
const keep = (given) => tool("keep", { given });
const ledgerOf = (user) =>
  user
    .read("ledger.txt")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

describe("what a program reads from the environment", () => {
  test("reaches its tools and not the journal, whatever its name, length and route", async (context) => {
    const env = { DOOR: "48213", A: "zq", WHO: 'pi"nk élan', MANY: '["quince", "medlar"]', VIA: "tamarind" };
    const steps = [
      { set_variable: { name: "line", value: "x${WHO}y" } },
      keep(["{{line}}", "is ${A}", "{{door}}"]),
      { for_each: { variable: "item", in: "{{many}}", steps: [keep("{{item}}")] } },
      { call: { module: "part.yaml" } },
    ];
    const rest = {
      ...WITH_TOOLS,
      inputs: { door: "integer" },
      parameters: { door: "${DOOR}", many: "${MANY}" },
      config: { approve: ["keep"] },
    };
    const part = workflow([keep("{{site}}")], { name: "part", parameters: { site: "${VIA}" } });
    const run = await runner(context, steps, rest, { ...TOOLS, "part.yaml": part });
    expect((await run.start([], { env, stdin: "yes\n".repeat(4) })).status).toBe("done");
    expect(ledgerOf(run)).toEqual([['xpi"nk élany', "is zq", 48213], "quince", "medlar", "tamarind"]);
    expect(Object.values(filesIn(run.path("run"))).join()).not.toMatch(
      /48213|is zq|élan|quince|medlar|tamarind/,
    );
    expect(run.history().effects.get("2#1").request.arguments.given).toEqual([
      "x${WHO}y",
      "is ${A}",
      "${DOOR}",
    ]);
  });

  test("may be a rotated key: the run says so, repeats nothing and uses the new one", async (context) => {
    const run = await runner(context, [keep("${CRM}"), pause, keep("${CRM}")], WITH_TOOLS, TOOLS);
    await run.start([], { env: { CRM: "Qx7Lw2Xv9Tf81Kq0Zp4B" } });
    const { status, warnings } = await run.resume(["--answer", "y"], {
      env: { CRM: "Hn3Rb8Jc5Ym20Dk6Vs1A" },
    });
    expect([status, ledgerOf(run)]).toEqual(["done", ["Qx7Lw2Xv9Tf81Kq0Zp4B", "Hn3Rb8Jc5Ym20Dk6Vs1A"]]);
    expect(warnings[0].message).toContain("CRM has changed");
  });

  test("may be a changed setting: the run does not mix the two, and continues once it is set back", async (context) => {
    const run = await runner(
      context,
      [keep("back up ${TABLE}"), pause, keep("drop ${TABLE}")],
      WITH_TOOLS,
      TOOLS,
    );
    await run.start([], { env: { TABLE: "archive" } });
    const refused = await run.resume([], { env: { TABLE: "orders" }, stdin: "y\n" });
    expect([refused.status, ledgerOf(run)]).toEqual(["failed", ["back up archive"]]);
    expect(refused.stderr).toContain("TABLE has changed");
    await run.resume(["--answer", "y"], { env: { TABLE: "archive" } });
    expect(ledgerOf(run)).toEqual(["back up archive", "drop archive"]);
    expect((await run.replay(["--offline"])).status).toBe("done");
  });

  test("may be a URL: another password is a rotated key, and another server a changed setting", async (context) => {
    const run = await runner(context, [keep("${DB}"), pause, keep("${DB}")], WITH_TOOLS, TOOLS);
    const resume = (DB) => run.resume([], { env: { DB }, stdin: "y\n" });
    await run.start([], { env: { DB: "pg://app:first-one@staging/shop" } });
    expect((await resume("pg://app:first-one@live/shop")).status).toBe("failed");
    await resume("pg://app:second-one@staging/shop");
    expect(ledgerOf(run)).toEqual(["pg://app:first-one@staging/shop", "pg://app:second-one@staging/shop"]);
  });

  test("counts as a key if SPEXC_SECRETS says so, even after the run began", async (context) => {
    const run = await runner(context, [keep("${DOOR}"), pause, keep("${DOOR}")], WITH_TOOLS, TOOLS);
    await run.start([], { env: { DOOR: "4821" } });
    await run.resume(["--answer", "y"], { env: { DOOR: "7730", SPEXC_SECRETS: "DOOR" } });
    expect(ledgerOf(run)).toEqual([4821, 7730]);
  });
});

describe("a secret in a tool's result", () => {
  const env = { SHOP_TOKEN: `${KEY}/+`, S3_KEY_PREFIX: "customer-archive" };
  const shown = "https://shop.invalid/customer-archive?token=${SHOP_TOKEN}";
  const steps = [
    tool("link", {}, { save_as: "url" }),
    task("{{url}}", { save_as: "reply" }),
    pause,
    keep(["{{url}}", "{{reply}}"]),
  ];

  test("reaches the next tool after a resume, and no model, reply or journal", async (context) => {
    const run = await runner(context, steps, WITH_TOOLS, TOOLS);
    expect((await run.start([], { env })).asked).toEqual([shown]);
    expect((await run.resume(["--answer", "y"], { env })).asked).toEqual([]);
    expect(ledgerOf(run)).toEqual([[`https://shop.invalid/customer-archive?token=${KEY}/+`, `<${shown}>`]]);
    expect(Object.values(filesIn(run.path("run"))).join()).not.toContain(KEY);
  });

  test("is data in a later command, as is a variable, whatever the quotes", async (context) => {
    needs(context, "bwrap");
    const text = `printf '%s\\n' {{url}} "{{url}}" "\${DB_PASS}" \${DB_PASS} | wc -c`;
    const run = await runner(context, [steps[0], tool("shell_run", { text })], WITH_TOOLS, TOOLS);
    const given = { ...env, SHOP_TOKEN: `${KEY}&#`, DB_PASS: `pa$s"w'quince` };
    const link = shown.replace("${SHOP_TOKEN}", given.SHOP_TOKEN);
    const { result } = await run.start([], { env: given });
    expect(Number(result.output)).toBe(2 * (link.length + given.DB_PASS.length + 2));
    expect(run.journal()).not.toMatch(/made-up|quince/);
    const refused = await run.start([], { env: { ...given, SHOP_TOKEN: `${KEY}'` }, runDir: "other" });
    expect(refused.stderr).toContain("Write ${SHOP_TOKEN} in the command");
  });

  test("is never replaced by the variable's new value", async (context) => {
    const run = await runner(context, steps, WITH_TOOLS, TOOLS);
    await run.start([], { env });
    const { status, stderr } = await run.resume(["--answer", "y"], { env: { ...env, SHOP_TOKEN: ROTATED } });
    expect([status, ledgerOf(run)]).toEqual(["failed", []]);
    expect(stderr).toContain("Set SHOP_TOKEN to that value again");
    expect((await run.resume([], { env })).status).toBe("done");
  });

  test("or in its error is masked for the model that called it, which cannot ask for it", async (context) => {
    const run = await runner(
      context,
      [task("go")],
      { ...WITH_TOOLS, config: { enabled_tools: ["link", "fail", "keep"] } },
      TOOLS,
    );
    const turns = [
      { call: [{ name: "link" }, { name: "fail" }] },
      { call: { name: "keep", arguments: { given: shown } } },
      "done",
    ];
    run.model.answer = (_, index) => turns[index];
    const { requests } = await run.start([], { env });
    expect(lastText(requests[1])).toContain("refused ${SHOP_TOKEN}");
    expect(JSON.stringify(requests) + run.journal()).not.toContain(KEY);
    expect(ledgerOf(run)).toEqual([shown]);
  });

  test("stays in a file that a model reads and writes back, and enters no other", async (context) => {
    const config = { enabled_tools: ["fs_read", "fs_write"] };
    const run = await runner(context, [task("go")], { config }, { "shop/a.ini": `token=${KEY}\nport=1` });
    const content = "token=${SHOP_TOKEN}\nport=2";
    const turns = [
      { call: { name: "fs_read", arguments: { path: "a.ini" } } },
      { call: ["a.ini", "b.ini"].map((path) => ({ name: "fs_write", arguments: { path, content } })) },
      "done",
    ];
    run.model.answer = (_, index) => turns[index];
    const { requests } = await run.start(["--workspace-dir", "shop"], { env: { SHOP_TOKEN: KEY } });
    expect(JSON.stringify(requests) + run.journal()).not.toContain(KEY);
    expect([run.read("shop/a.ini"), run.read("shop/b.ini")]).toEqual([`token=${KEY}\nport=2`, content]);
  });

  test("stays in a file that steps read, have a model edit, and write back", async (context) => {
    const steps = [
      tool("fs_read", { path: "a.ini" }, { save_as: "file" }),
      task("Raise the port: {{file.text}}", { save_as: "edited" }),
      tool("fs_write", { path: "a.ini", content: "{{edited}}" }),
    ];
    const run = await runner(context, steps, {}, { "shop/a.ini": `token=${KEY}\nport=1` });
    run.model.answer = (body) => lastText(body).replace("Raise the port: ", "").replace("=1", "=2");
    const { requests } = await run.start(["--workspace-dir", "shop"], { env: { SHOP_TOKEN: KEY } });
    expect(JSON.stringify(requests) + run.journal()).not.toContain(KEY);
    expect(run.read("shop/a.ini")).toBe(`token=${KEY}\nport=2`);
  });

  test("goes from one function of a chatbot to another in a later turn, and not to the customer", async (context) => {
    const bot = `tools: [tools.ts]
main:
  type: flow agent
  description: Shop.
  steps:
    - user
    - call: login
    - bot: Have \${login.url}
    - user
    - call: keep
      args: { given: login.url }
    - bot: Kept.
`;
    const login = `\n/** Log in. */\nexport function login(): { url: string } {\n  return { url: link() };\n}\n`;
    const user = project(context, { ...TOOLS, "tools.ts": TOOLS["tools.ts"] + login, "bot.yaml": bot });
    const server = await user.serve(() => "{}");
    const { stdout } = await user.node([await user.build("bot.yaml"), "--json", "--run-dir", "chat"], {
      env: { ...server.env, ...env },
      stdin: "hi\nmore\n",
    });
    expect(stdout).toContain(`"Have ${shown}"`);
    expect(ledgerOf(user)).toEqual([`https://shop.invalid/customer-archive?token=${KEY}/+`]);
    expect(Object.values(filesIn(user.path("chat"))).join() + JSON.stringify(server.requests)).not.toContain(
      KEY,
    );
  });
});

test("a provider's error reaches the handler, the journal and the terminal without the key", async (context) => {
  const run = await runner(context, [task("a", { on_error: [{ fail: "{{error}}" }] })]);
  run.model.answer = () => ({ status: 400, say: `Bad key ${KEY}` });
  const { stderr } = await run.start([], { env: { OPENAI_API_KEY: KEY } });
  expect(stderr).toContain("Bad key ${OPENAI_API_KEY}");
  expect(stderr + run.journal()).not.toContain(KEY);
});

test("an MCP server's secret goes on to the next tool, and its changed setting is noticed", async (context) => {
  const env = { SHOP_TOKEN: KEY, AREA: "north" };
  const tools = [
    {
      name: "login",
      inputSchema: { type: "object" },
      does: { result: { content: [{ type: "text", text: KEY }] } },
    },
  ];
  const steps = [tool("login", {}, { save_as: "token" }), pause, keep("{{token}}")];
  const server = { env: { A: "${SHOP_TOKEN}", B: "${AREA}" } };
  const user = await withScript(context, { tools }, steps, { server, env, files: TOOLS, ...WITH_TOOLS });
  const args = ["run", "workflow.yaml", "--run-dir", "run"];
  await user.spexc(args, { env });
  const { stderr } = await user.spexc([...args, "--resume", "--answer", "y"], {
    env: { ...env, AREA: "south" },
  });
  expect(stderr).toContain("AREA has changed");
  expect(ledgerOf(user)).toEqual([KEY]);
  expect(Object.values(filesIn(user.path("run"))).join()).not.toMatch(/made-up|north|south/);
});

test("a setting that changes rewrites no recorded reply", async (context) => {
  const steps = [task("plan", { save_as: "plan" }), pause, { return: "{{plan}} {{ok}}" }];
  const run = await runner(context, steps);
  run.model.answer = () => "Drop customer-archive";
  await run.start([], { env: { S3_KEY_PREFIX: "customer-archive" } });
  const { result } = await run.resume(["--answer", "y"], { env: { S3_KEY_PREFIX: "production-data" } });
  expect(result).toBe("Drop customer-archive y");
});

test("a server answers with inputs and replies as they are, and keeps no key that the program read", async (context) => {
  const steps = [task("{{text}}", { save_as: "reply" }), { return: "{{reply}} ${SHOP_TOKEN}" }];
  const files = { "one.yaml": workflow(steps, { name: "one", inputs: { text: "string" } }) };
  const env = { OPENAI_API_KEY: "placeholder", S3_KEY_PREFIX: "customer-archive", SHOP_TOKEN: KEY };
  const app = await deployment(context, files, env);
  const text = "placeholder=Name customer-archive/a.csv";
  const { body } = await (await app.start()).post("/v1/workflows/one/runs?wait=60", { inputs: { text } });
  expect(body.result).toBe(`<${text}> \${SHOP_TOKEN}`);
  expect(Object.values(filesIn(app.path(".spexc"))).join()).not.toContain(KEY);
});

// spexc 0.1.0 wrote this folder, with these variables.
describe("marks of format 1", () => {
  const fixture = join(ROOT, "test/fixtures/masked-format-1");
  const env = { SHOP_API_KEY: KEY, REGION: "eu-west-1", S3_KEY_PREFIX: "customer-archive" };

  test.for([
    { how: "resumes", args: ["--resume", "--run-dir", "run"] },
    { how: "replays", args: ["--replay", "run", "--run-dir", "again"] },
  ])("a paused run $how with nothing done twice", async ({ args }, context) => {
    const user = project(context, fixture);
    const server = await user.serve(() => "unwanted");
    const options = { env: { ...server.env, ...env }, stdin: "yes\n" };
    const { stdout } = await user.node([await user.build(), "--json", ...args], options);
    expect(JSON.parse(stdout).result).toBe("Drop the table customer-archive, fine, yes, accepted");
    expect([server.requests, user.read("ledger.txt")]).toEqual([[], "send\n"]);
    expect(Object.values(filesIn(user.path(args.at(-1)))).join()).not.toContain(KEY);
  });

  test("a conversation continues with its text whole, and its key still masked", async (context) => {
    const user = project(context, fixture);
    const server = await user.serve(() => "{}");
    const args = [await user.build("bot.yaml"), "--json", "--resume", "--run-dir", "chat"];
    const { stdout } = await user.node(args, { env: { ...server.env, ...env }, stdin: "more\n" });
    expect(JSON.parse(stdout).bot).toEqual(["You said customer-archive ${SHOP_API_KEY}"]);
    expect(Object.values(filesIn(user.path("chat"))).join()).not.toContain(KEY);
  });
});
