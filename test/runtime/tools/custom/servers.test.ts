import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { HOUR, LONG_TIMERS } from "../../../support/long-timers.mjs";
import { lastText } from "../../../support/model-server.js";
import { project, workflow } from "../../../support/project.js";
import { eventually } from "../../../support/waiting.js";
import {
  callTool,
  failureOf,
  locked,
  logOf,
  offeredBy,
  problemsIn,
  referenceServer,
  returning,
  SCRIPTED,
  scripted,
  withScript,
} from "./support.js";

const everything = { command: "node", args: [referenceServer("everything")] };
const object = (properties, required = Object.keys(properties)) => ({ type: "object", properties, required });
const saying = (text, rest = {}) => ({ result: { content: [{ type: "text", text }], ...rest } });

/** A process that has ended and waits to be collected does not count. */
function isRunning(pid) {
  try {
    process.kill(Number(pid), 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

describe("the reference servers", () => {
  test("a module brings the file server, and its typed result reaches the caller", async (context) => {
    const folder = await locked(context, {
      "modules/docs/a.txt": "alpha",
      "modules/copy.yaml": workflow(
        [
          callTool("read_text_file", { path: "a.txt" }, { save_as: "file" }),
          callTool("write_file", { path: "b.txt", content: "{{file.content}}!" }),
          ...returning("{{file.content}}"),
        ],
        { mcp_servers: { files: { command: "node", args: [referenceServer("filesystem"), "docs"] } } },
      ),
      "workflow.yaml": workflow([
        { call: { module: "modules/copy.yaml", save_as: "text" } },
        ...failureOf("read_text_file", { path: "missing.txt" }),
        ...returning(["{{text}}", "{{read_text_file_error}}"]),
      ]),
    });
    expect(JSON.parse(folder.read("modules/copy.lock.json"))).toMatchObject({ format: 1 });
    expect((await folder.run()).result).toEqual([
      "alpha",
      expect.stringMatching(/read_text_file failed: ENOENT/),
    ]);
    expect(folder.read("modules/docs/b.txt")).toBe("alpha!");

    const elsewhere = await folder.spexc(["run", folder.path("workflow.yaml")], {
      cwd: folder.path("modules"),
    });
    expect(elsewhere.stdout).toContain("alpha");
  });

  test("a built-in tool's name that a server uses too must be spelt out", async (context) => {
    const folder = await withScript(context, { tools: [{ name: "edit" }] }, [callTool("mine_edit")]);
    expect(problemsIn(folder)).toEqual([]);
    folder.write("workflow.yaml", folder.read("workflow.yaml").replace("mine_edit", "edit"));
    expect(problemsIn(folder)).toContain("tool-conflict edit");
  });

  test("a model calls tools, and is given images beside the text and never in it", async (context) => {
    const calls = [
      { name: "get-sum", arguments: { a: 2, b: "3" } },
      { name: "get-sum", arguments: { a: "two" } },
      { name: "get-structured-content", arguments: { location: "Chicago" } },
      { name: "get-resource-links", arguments: { count: 1 } },
      { name: "get-resource-reference", arguments: { resourceType: "Blob" } },
      { name: "get-tiny-image" },
    ];
    const names = [...new Set(calls.map(({ name }) => name))];
    const folder = await locked(context, {
      "workflow.yaml": workflow([{ task: { instruction: "Go" } }], {
        mcp_servers: { everything },
        config: { enabled_tools: names },
      }),
    });
    const { requests, result } = await folder.run((_, index) => (index === 0 ? { call: calls } : "done"));
    expect(result).toBe("done");
    expect(offeredBy(requests[0]).map(({ name }) => name)).toEqual(names.toSorted());
    const { messages } = requests[1];
    expect(messages.filter(({ role }) => role === "tool").map(({ content }) => content)).toEqual([
      '"The sum of 2 and 3 is 5."',
      expect.stringMatching(/^error: the arguments are wrong: .*"b".*a: type "string" is invalid/),
      expect.stringMatching(/^\{"temperature": \d+/),
      expect.stringMatching(/\]\(demo:\/\//),
      expect.stringMatching(/demo:\/\/\S+ \[text\/plain, \d+ bytes, left out\]/),
      expect.stringMatching(/^.{0,100}\[image\/png, \d+ bytes, attached\].{0,100}$/),
    ]);
    expect(messages.at(-1).content[0].image_url.url).toMatch(/^data:image\/png;base64,iVBOR/);
  });

  test("a server gets only the variables that it is given, and no secret comes back", async (context) => {
    const env = {
      GIVEN: "open-sesame",
      ODD: "f81Kq0Zp7Lw2Xv9T",
      REPO: "acme/website",
      OTHER_KEY: "not-for-servers",
    };
    const server = {
      ...everything,
      env: { API_TOKEN: "${GIVEN}", A: "${ODD}", B: "${REPO}", C: "${UNSET:-plain}" },
    };
    const steps = [callTool("get-env", {}, { save_as: "seen" }), { return: "seen" }];
    const folder = await locked(
      context,
      { "workflow.yaml": workflow(steps, { mcp_servers: { server } }) },
      env,
    );
    const { result, stderr } = await folder.run(undefined, { env });
    const { PATH, HOME } = process.env;
    expect(JSON.parse(result)).toEqual({
      PATH,
      HOME,
      API_TOKEN: "${GIVEN}",
      A: "${ODD}",
      B: "acme/website",
      C: "plain",
    });
    const written = readdirSync(folder.dir, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => readFileSync(`${parentPath}/${name}`, "utf8"));
    expect(written.length).toBeGreaterThan(4);
    expect([stderr, ...written].filter((text) => text.includes(env.GIVEN) || text.includes(env.ODD))).toEqual(
      [],
    );

    const unset = await folder.run();
    expect(unset).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("`server` cannot be used: the environment variable GIVEN is not set"),
    });
  });
});

describe("time limits", () => {
  /** The second call is answered only once the server has read all that came before it. */
  async function callOnce(context, does, { server = {}, step = {} }) {
    const tools = [{ name: "slow", does }, { name: "after" }];
    const steps = [
      ...failureOf("slow", {}, step),
      callTool("after", {}, { retry: 9 }),
      { return: "slow_error" },
    ];
    const folder = await withScript(context, { tools }, steps, { server });
    const { result } = await folder.run(undefined, { env: LONG_TIMERS });
    const ofSlow = (kind) => logOf(folder, kind).filter((name) => name === "slow").length;
    return { result, calls: ofSlow("call"), cancels: ofSlow("cancel") };
  }

  test("progress keeps a call alive", async (context) => {
    const ended = await callOnce(context, { ticks: 60 }, { server: { timeout: "5s" } });
    expect(ended).toEqual({ result: "none", calls: 1, cancels: 0 });
  });

  test.for<[string, object, object, RegExp]>([
    ["is silent", { isSilent: true }, { server: { timeout: 1 } }, /silent for 1 s .*may still have acted/],
    ["never ends", {}, { server: { max_time: 1 } }, /more than 1 s/],
    ["meets its step's own timeout", { endsTime: true }, { step: { timeout: HOUR } }, /after 3600 s/],
  ])("a call that %s is cancelled, and not repeated", async ([, does, limits, reason], context) => {
    const ended = await callOnce(context, { ticks: 6000, ...does }, limits);
    expect(ended).toEqual({ result: expect.stringMatching(reason), calls: 1, cancels: 1 });
  });
});

test("a call that ran out of the server's time is not sent again by `retry`", async (context) => {
  const tools = [{ name: "slow", does: { ticks: 6000 } }];
  const steps = [callTool("slow", {}, { retry: 1 })];
  const folder = await withScript(context, { tools }, steps, { server: { max_time: 1 } });
  expect([(await folder.run()).code, logOf(folder, "call")]).toEqual([3, ["slow"]]);
});

describe("lists and names", () => {
  const three = ["one", "two", "three"].map((name) => ({ name }));

  test("every page is read, and a cursor that loops ends the list", async (context) => {
    const folder = await withScript(context, { tools: three, pageSize: 1 }, [callTool("three")]);
    expect((await folder.run()).result).toBe("three {}");
    const before = folder.read("workflow.lock.json");
    folder.write("script.json", JSON.stringify({ tools: three, pageSize: 1, loops: true }));
    expect(await folder.spexc(["lock", "."])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("cursor came twice"),
    });
    expect(folder.read("workflow.lock.json")).toBe(before);
  });

  test("names that providers refuse get distinct, stable aliases, which are mapped back", async (context) => {
    const names = ["a.b", "a_b", `${"n".repeat(69)}1`, `${"n".repeat(69)}2`];
    const steps = [{ task: { instruction: "Go" } }, callTool("a.b")];
    const folder = await withScript(context, { tools: names.map((name) => ({ name })) }, steps, {
      config: { enabled_tools: names },
    });
    const { requests, result } = await folder.run((body, index) => {
      if (offeredBy(body).some(({ name }) => !/^[\w-]{1,64}$/.test(name))) return { status: 400 };
      return index === 0 ? { call: offeredBy(body).map(({ name }) => ({ name })) } : "done";
    });
    expect(result).toBe("a.b {}");
    expect(
      offeredBy(requests[0])
        .slice(0, 2)
        .map(({ name }) => name),
    ).toEqual(["a_b_108bf50c", "a_b"]);
    expect(logOf(folder, "call")).toEqual([...names, "a.b"]);
  });

  test("two servers' tools clash until one has a prefix or leaves the tool out", async (context) => {
    const program = (rest, steps) =>
      workflow(steps, { mcp_servers: { a: scripted(), b: scripted("script", rest) } });
    const folder = await locked(context, {
      "script.json": JSON.stringify({ tools: three }),
      "workflow.yaml": program({}, [callTool("one")]),
    });
    expect(problemsIn(folder)).toEqual(["tool-conflict b"]);
    folder.write("workflow.yaml", program({ prefix: "b_", tools: ["to"] }, [callTool("one")]));
    expect((await folder.spexc(["lock", "."])).stderr).toContain("`b` has no tool `to`");
    folder.write(
      "workflow.yaml",
      program({ prefix: "b_", tools: ["two"] }, [callTool("one"), callTool("b_two")]),
    );
    await folder.spexc(["lock", "."]);
    const { result, stderr } = await folder.run();
    expect([result, stderr.includes("lock file")]).toEqual(["two {}", false]);
  });

  test("a server supplies the tools that spexc leaves out, beside built-in ones and functions", async (context) => {
    const tools = [
      { name: "ka_gat", inputSchema: object({ molecule: { type: "string" } }) },
      { name: "review_paper" },
    ];
    const steps = [
      callTool("ka_gat", { molecule: "CCO" }, { save_as: "said" }),
      callTool("shout", { text: "{{said}}" }, { save_as: "loud" }),
      callTool("fs_write", { path: "out.txt", content: "{{loud}}" }),
      { task: { instruction: "Go" } },
    ];
    const folder = await withScript(context, { tools }, steps, {
      tools: "own.ts",
      config: { enabled_tools: null },
    });
    folder.write("own.ts", "export const shout = (text: string) => text.toUpperCase();");
    const { requests, runDir } = await folder.run();
    expect(folder.read(`${runDir}/workspace/out.txt`)).toBe('KA_GAT {"MOLECULE":"CCO"}');
    expect(offeredBy(requests[0]).map(({ name }) => name)).toEqual(
      expect.arrayContaining(["fs_read", "ka_gat", "review_paper", "shout"]),
    );
  });
});

describe("results", () => {
  test("each kind of failure fails a tool step, and says why", async (context) => {
    const tools = [
      { name: "refuses", does: saying("no such row", { isError: true }) },
      { name: "faults", does: { fault: "broken inside" } },
      { name: "rambles", does: { length: 200_001 } },
      { name: "floods", does: { length: 11_000_000 } },
      { name: "crashes", does: { crash: "out of cheese" } },
      { name: "works" },
    ];
    const steps = [
      ...tools.flatMap(({ name }) => failureOf(name)),
      ...returning(tools.map(({ name }) => `{{${name}_error}}`)),
    ];
    const folder = await withScript(context, { tools, pageSize: 3 }, steps);
    const { result, stderr } = await folder.run();
    const reasons = [
      /no such row/,
      /broken inside/,
      /200001 characters/,
      /over 10 MB/,
      /status 3, after writing:\s+out of cheese/,
      /^none$/,
    ];
    expect(result).toEqual(reasons.map((reason) => expect.stringMatching(reason)));
    expect(logOf(folder, "call")).toEqual(tools.map(({ name }) => name));
    expect(stderr).toContain("was lost; connecting again");
  });

  test("a model sees a tool's error, and binary content is in no text", async (context) => {
    const data = Buffer.from("a recording").toString("base64");
    const content = [
      { type: "audio", mimeType: "audio/wav", data },
      { type: "resource", resource: { uri: "x:1", text: "inside" } },
    ];
    const tools = [
      { name: "plain", does: { result: { content } } },
      { name: "refuses", does: saying("no such row", { isError: true }) },
      { name: "structured", does: { result: { content, structuredContent: { data } } } },
    ];
    const config = { enabled_tools: tools.map(({ name }) => name) };
    const folder = await withScript(context, { tools }, [{ task: { instruction: "Go" } }], { config });
    const { requests } = await folder.run((_, index) =>
      tools[index] ? { call: { name: tools[index].name } } : "done",
    );
    expect(requests.slice(1).map(lastText)).toEqual([
      '"[audio/wav, 11 bytes, left out]\\ninside"',
      "error: no such row",
      '{"data": "[audio/wav, 11 bytes, left out]"}',
    ]);
  });
});

test("a secret that a server lists stays out of the lock file, and a plain word of one spoils no schema or result", async (context) => {
  const env = { LONG: "f81Kq0Zp7Lw2Xv9T", WORD: "test" };
  const tools = [
    {
      name: "run_test",
      description: `Uses ${env.LONG}.`,
      inputSchema: object({ test: { type: "string" } }),
      does: saying("the latest test"),
    },
  ];
  const server = { env: { A_KEY: "${LONG}", B_KEY: "${WORD}" } };
  const folder = await withScript(context, { tools }, [callTool("run_test", { test: "x" })], { server, env });
  expect(JSON.parse(folder.read("workflow.lock.json")).servers.mine.tools).toEqual([
    { name: "run_test", description: "Uses ${LONG}.", inputSchema: tools[0].inputSchema },
  ]);
  expect((await folder.run(undefined, { env })).result).toBe("the latest test");
});

describe("drift", () => {
  const find = { name: "find", description: "Finds.", inputSchema: object({ query: { type: "string" } }) };
  const steps = [{ task: { instruction: "Go" } }, callTool("find", { query: "x" })];
  const config = { enabled_tools: ["find"] };

  test("a harmless change is reported, and the model is offered what was locked", async (context) => {
    const folder = await withScript(context, { tools: [find, { name: "unused" }] }, steps, { config });
    expect((await folder.spexc(["lock", "--check", "."])).code).toBe(0);
    folder.write(
      "script.json",
      JSON.stringify({ tools: [{ ...find, description: "Changed." }, { name: "extra" }] }),
    );
    const { code, stderr, requests } = await folder.run();
    expect(code).toBe(0);
    expect(stderr).toMatch(/`find` has a new description\s+`unused` is gone\s+`extra` is new/);
    expect(offeredBy(requests[0])).toMatchObject([{ name: "find", description: "Finds." }]);

    const before = folder.read("workflow.lock.json");
    expect(await folder.spexc(["lock", "--check", "."])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("`extra` is new"),
    });
    expect(folder.read("workflow.lock.json")).toBe(before);
  });

  test("a breaking change to a tool that the program names stops it before the first call", async (context) => {
    const folder = await withScript(context, { tools: [find] }, steps, { config });
    const changes = {
      "is gone": [],
      "now needs the argument `limit`": [
        { ...find, inputSchema: object({ query: { type: "string" }, limit: {} }) },
      ],
      "has changed the argument `query` from string to array": [
        { ...find, inputSchema: object({ query: { type: "array" } }) },
      ],
    };
    for (const [change, tools] of Object.entries(changes)) {
      folder.write("script.json", JSON.stringify({ tools }));
      expect(await folder.run()).toMatchObject({
        code: 1,
        requests: [],
        stderr: expect.stringContaining(`\`find\` ${change}`),
      });
    }
  });
});

describe("the server's process", () => {
  test("one behind a shell, which floods its log and will not stop, is ended with the run", async (context) => {
    const script = { tools: [{ name: "one" }], isNoisy: true, isStubborn: true };
    const server = { command: "sh", args: ["-c", `node "${SCRIPTED}" script.json; exit 0`] };
    const folder = await withScript(context, script, [callTool("one"), { fail: "on purpose" }], { server });
    const { code, stderr } = await folder.run();
    expect([code, stderr.includes("on purpose"), stderr.includes("chatter")]).toEqual([1, true, false]);
    await eventually(() => expect(logOf(folder, "start").map(isRunning)).toEqual([false, false]));
  });

  test("it is ended when the run cannot begin", async (context) => {
    const folder = await withScript(context, { tools: [{ name: "one" }] }, [callTool("one")]);
    folder.write("taken", "a file, not a folder");
    expect((await folder.run(undefined, { args: ["--run-dir", "taken/run"] })).code).not.toBe(0);
    expect(logOf(folder, "start").filter(isRunning)).toEqual([]);
  });

  test("one that cannot start is named, with its last words and without its secret", async (context) => {
    const dies = {
      command: "node",
      args: [
        "-e",
        "console.error('bad login', process.argv[2]); process.exit(2)",
        "--",
        "--password",
        "${WORD}",
      ],
    };
    const folder = project(context, {
      "workflow.yaml": workflow([], { mcp_servers: { dies, absent: { command: "no-such-program" } } }),
    });
    const { code, stderr } = await folder.spexc(["lock", "."], { env: { WORD: "hunter2" } });
    expect(code).toBe(1);
    expect(stderr).toMatch(
      /`dies` cannot be used: the server exited with the status 2, after writing:\s+bad login \$\{WORD\}/,
    );
    expect(stderr).toContain("`absent` cannot be used: there is no program `no-such-program`");
    expect(readdirSync(folder.dir)).toEqual(["workflow.yaml"]);
  });
});
