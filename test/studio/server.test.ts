import { once } from "node:events";
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { execute, ROOT } from "../support/processes.js";
import { project, workflow } from "../support/project.js";
import { serveStudio } from "../support/studio.js";

const TASK = workflow([{ task: { instruction: "Hello" } }]);

/** Serves `inside/`, which has a secret beside it. `ask` sends the token unless it is given another. */
async function served(context, files = {}) {
  const all = { "inside/a.yaml": TASK, "secret.yaml": workflow([{ fail: "the secret" }]), ...files };
  const studio = await serveStudio(context, all, { args: ["inside"] });
  const { origin, searchParams } = new URL(studio.url);
  const ask = async (
    route,
    { method = "GET", body, headers, token = searchParams.get("access_token") } = {},
  ) => {
    const url = new URL(route, origin);
    if (token) url.searchParams.set("access_token", token);
    // Unlike `fetch`, this can set the Host header.
    const [response] = await once(
      request(url, { method, headers }).end(body && JSON.stringify(body)),
      "response",
    );
    const text = Buffer.concat(await response.toArray()).toString();
    return { status: response.statusCode, headers: response.headers, text, json: () => JSON.parse(text) };
  };
  return {
    ...studio,
    ask,
    open: (file) => ask(`/api/file?${new URLSearchParams({ file })}`),
    save: (body) => ask("/api/file", { method: "PUT", body }),
    report: (file, texts = {}) => ask("/api/report", { method: "POST", body: { file, texts } }),
  };
}

describe("the server", () => {
  test("answers only its own page, at localhost, with the token", async (context) => {
    const { url, ask, read } = await served(context);
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\?access_token=\w{48}$/);
    for (const route of ["/", "/page.js", "/api/project", "/api/file?file=a.yaml"]) {
      expect((await ask(route)).status).toBe(200);
      expect((await ask(route, { token: "" })).status).toBe(401);
      expect((await ask(route, { token: "0".repeat(48) })).status).toBe(401);
      expect((await ask(route, { headers: { host: "shop.example" } })).status).toBe(403);
      expect((await ask(route, { headers: { origin: "https://shop.example" } })).status).toBe(403);
    }
    const { version } = (await ask("/api/file?file=a.yaml")).json();
    const foreign = {
      method: "PUT",
      headers: { origin: "null" },
      body: { file: "a.yaml", text: "", version },
    };
    expect((await ask("/api/file", foreign)).status).toBe(403);
    expect(read("inside/a.yaml")).toBe(TASK);

    expect((await ask("/", { token: "" })).text).toMatch(/whole address/);
    expect((await ask("/")).headers).toMatchObject({
      "content-security-policy": expect.stringContaining("default-src 'self'"),
      "referrer-policy": "no-referrer",
      "cache-control": "no-store",
    });
  });

  test("touches no file outside its folder, by a path or by a link", async (context) => {
    const studio = await served(context, { "inside/.env": "KEY=the secret", "inside2/b.yaml": TASK });
    const links = {
      "out.yaml": "../secret.yaml",
      up: "..",
      "dangling.yaml": "../new.yaml",
      "env.yaml": ".env",
      "env.md": ".env",
    };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, studio.path(`inside/${name}`));

    const names = [
      "../secret.yaml",
      studio.path("secret.yaml"),
      "../inside2/b.yaml",
      "up/secret.yaml",
      "up/new.yaml",
    ];
    for (const file of [
      ...names,
      "out.yaml",
      "dangling.yaml",
      "env.yaml",
      "env.md",
      "../notes.md",
      ".env",
      "tool.ts",
    ]) {
      expect((await studio.open(file)).status, file).toBe(403);
      expect((await studio.save({ file, text: "changed" })).status, file).toBe(403);
    }
    for (const file of [...names, "out.yaml", "env.yaml", ".env"])
      expect((await studio.report(file)).status, file).toBe(403);
    expect(existsSync(studio.path("new.yaml"))).toBe(false);
    expect(studio.read("secret.yaml")).toContain("the secret");
    expect((await studio.ask("/api/project")).json().programs.map(({ file }) => file)).toEqual(["a.yaml"]);

    for (const module of ["../secret.yaml", "out.yaml"]) {
      const { problems } = (
        await studio.report("a.yaml", { "a.yaml": workflow([{ call: { module } }]) })
      ).json();
      expect(problems).toMatchObject([
        { code: "module-missing", help: expect.stringContaining("outside its folder") },
      ]);
    }
  });

  test("saves over just the version that was read, and keeps the file's mode and link", async (context) => {
    const studio = await served(context, { "inside/real/b.yaml": TASK });
    const [link, real] = [studio.path("inside/b.yaml"), studio.path("inside/real/b.yaml")];
    symlinkSync("real/b.yaml", link);
    chmodSync(real, 0o660);
    const { version } = (await studio.open("b.yaml")).json();
    expect((await studio.save({ file: "b.yaml", text: "first", version })).status).toBe(200);
    expect((await studio.save({ file: "b.yaml", text: "stale", version })).status).toBe(409);
    expect((await studio.save({ file: "b.yaml", text: "as if new" })).status).toBe(409);
    expect(readFileSync(real, "utf8")).toBe("first");
    expect([lstatSync(link).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([true, 0o660]);
  });

  test("says what is wrong with a file or a request", async (context) => {
    const studio = await served(context, { "inside/other.yaml": "colour: blue\n" });
    writeFileSync(studio.path("inside/latin.yaml"), Buffer.from("goal: caf\xe9\n", "latin1"));
    writeFileSync(studio.path("inside/wide.yaml"), Buffer.from(TASK, "utf16le"));
    writeFileSync(studio.path("inside/huge.yaml"), "#".repeat(16_000_001));
    mkdirSync(studio.path("inside/folder.yaml"));
    const detail = async (reply) => (await reply).json().detail;
    expect(await detail(studio.open("latin.yaml"))).toMatch(/not UTF-8/);
    expect(await detail(studio.open("wide.yaml"))).toMatch(/not UTF-8/);
    expect(await detail(studio.open("huge.yaml"))).toMatch(/more than/);
    expect(await detail(studio.save({ file: "folder.yaml", text: "" }))).toMatch(/not a file/);
    expect(await detail(studio.save({ file: "a.yaml" }))).toMatch(/body is wrong/);
    expect((await studio.report("other.yaml")).json().problems).toContainEqual(
      expect.objectContaining({ severity: "error" }),
    );
  });

  test("marks a mistake in a prompt file where the program names it, and sees the file change", async (context) => {
    const text = workflow([{ task: { instruction: { file: "ask.md" } } }]);
    const studio = await served(context, { "inside/a.yaml": text, "inside/ask.md": "Hi\n{{gaol}}" });
    const [problem] = (await studio.report("a.yaml")).json().problems;
    expect(problem).toMatchObject({ file: "a.yaml", from: text.indexOf("ask.md") });
    expect([problem.message, problem.replacement]).toEqual([
      "ask.md:2:3: There is no variable `gaol`.",
      undefined,
    ]);
    writeFileSync(studio.path("inside/ask.md"), "{{goal}}");
    expect((await studio.report("a.yaml")).json().problems).toEqual([]);
  });

  test("checks a program's own tools", async (context) => {
    const tool = (name) =>
      workflow([{ tool: { name: "double", arguments: { [name]: 2 } } }], { tools: ["tools.ts"] });
    const studio = await served(context, {
      "inside/a.yaml": tool("n"),
      "inside/tools.ts":
        "/** Doubles a number. */\nexport function double(input: { n: number }): number {\n  return 2 * input.n;\n}\n",
    });
    expect((await studio.report("a.yaml")).json().problems).toEqual([]);
    expect((await studio.report("a.yaml", { "a.yaml": tool("m") })).json().problems).not.toEqual([]);
  });
});

describe("the command", () => {
  test.for([
    [["missing"], /no file or folder missing/],
    [["notes.txt"], /not a folder or a YAML file/],
    [["--port", "70000"], /up to 65535/],
  ])("refuses %j", async ([args, message], context) => {
    const { code, stderr } = await project(context, { "notes.txt": "" }).spexc(["studio", ...args]);
    expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
  });

  test("ends if its port is taken", async (context) => {
    const { url, spexc } = await serveStudio(context);
    const { code, stderr } = await spexc(["studio", "--port", new URL(url).port]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^error: .*already in use/)]);
  });
});

test("the page is not built again while its sources are unchanged", async () => {
  const builtAt = () => statSync(join(ROOT, "dist/studio/page.js")).mtimeMs;
  const before = builtAt();
  const script = 'await (await import("./studio/build.mjs")).buildPage()';
  expect(await execute(process.execPath, ["--input-type=module", "-e", script])).toMatchObject({ code: 0 });
  expect(builtAt()).toBe(before);
});
