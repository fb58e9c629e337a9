import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import Ajv from "ajv";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { yamlIn } from "../../../toolchain/scaffold/draft.js";
import { lastText } from "../../support/model-server.js";
import { execute, needs, SPEXC } from "../../support/processes.js";
import { project, workflow } from "../../support/project.js";

const fenced = (yaml) => `Here it is:\n\n\`\`\`yaml\n${yaml}\`\`\`\nEnjoy.`;
const greeting = (variable, rest = {}) =>
  workflow([{ task: { instruction: `Greet {{${variable}}}` } }], {
    name: "Greet people",
    inputs: { person: "string" },
    ...rest,
  });

describe.concurrent("the starter", () => {
  test("is clean, passes its tests with full coverage, and fits its schemas", async (context) => {
    const folder = project(context);
    expect((await folder.spexc(["new", "flows/triage"])).code).toBe(0);
    expect((await folder.spexc(["check", ".", "--strict"])).stderr).toContain("1 program: no problems");
    const tested = await folder.spexc(["test", "--strict", "--min-coverage", "100"]);
    expect(tested).toMatchObject({ code: 0, stderr: expect.stringContaining("2 tests passed") });
    for (const file of ["triage.yaml", "triage.test.yaml"]) {
      const text = folder.read(`flows/${file}`);
      const schema = JSON.parse(folder.read(`flows/${/\$schema=(.*)/.exec(text)[1]}`));
      expect(new Ajv({ strict: false }).validate(schema, parse(text))).toBe(true);
    }
  });

  test("takes a name with accents for a name, and asks no model", async (context) => {
    const folder = project(context);
    expect((await folder.spexc(["new", "résumé"])).code).toBe(0);
    expect(parse(folder.read("résumé.yaml")).name).toBe("résumé");
  });

  test.for(["workflow.yaml", "workflow.test.yaml"])("writes nothing if %s exists", async (file, context) => {
    const folder = project(context, { [file]: "mine" });
    expect(await folder.spexc(["new"])).toMatchObject({ code: 2, stderr: expect.stringContaining(file) });
    expect(readdirSync(folder.dir)).toEqual([file]);
    expect(folder.read(file)).toBe("mine");
  });

  test("keeps a schema and a hook file, and writes through no link", async (context) => {
    const folder = project(context, {
      "workflow.schema.json": "mine",
      ".pre-commit-config.yaml": "repos: []",
    });
    symlinkSync(folder.path("elsewhere"), folder.path("test.schema.json"));
    const { code, stderr } = await folder.spexc(["new"]);
    expect([code, folder.read("workflow.schema.json"), folder.read(".pre-commit-config.yaml")]).toEqual([
      0,
      "mine",
      "repos: []",
    ]);
    expect(stderr).toContain("entry: npx --no -- spexc check");
    expect(existsSync(folder.path("elsewhere"))).toBe(false);
  });

  test("has a hook that stops a commit whose test fails", async (context) => {
    needs(context, "pre-commit");
    const folder = project(context, { "package.json": "{}", ".gitignore": "node_modules\n.cache" });
    mkdirSync(folder.path("node_modules/.bin"), { recursive: true });
    symlinkSync(SPEXC, folder.path("node_modules/.bin/spexc"));
    const run = (command, ...args) =>
      execute(command, args, {
        cwd: folder.dir,
        env: { PRE_COMMIT_HOME: folder.path(".cache"), npm_config_offline: "true" },
      });
    await run("git", "init");
    await folder.spexc(["new"]);
    await run("git", "add", ".");
    expect(await run("pre-commit", "run")).toMatchObject({ code: 0 });
    folder.write("workflow.yaml", folder.read("workflow.yaml").replace("condition: ", "condition: not "));
    await run("git", "add", ".");
    expect(await run("pre-commit", "run")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("test-failed"),
    });
    folder.write("workflow.yaml", `${folder.read("workflow.yaml")}tools: [desk.ts]\n`);
    folder.write("desk.ts", "export const plan = 1;");
    expect((await run("pre-commit", "run", "spexc-check", "--files", "desk.ts")).stdout).toContain(
      "tool-invalid",
    );
  });
});

describe.concurrent("a described job", () => {
  async function describeJob(context, replies, { files = {}, args = [] } = {}) {
    const folder = project(context, files);
    const server = await folder.serve((_, index) => replies[index] ?? replies.at(-1));
    const ended = await folder.spexc(["new", "greet a person", ...args], {
      env: { ...server.env, LLM_RETRIES: "0" },
    });
    return { folder, requests: server.requests, ...ended };
  }

  test("gets the checker's reports until it is clean, and is not run", async (context) => {
    const unused = greeting("person", { parameters: { mood: "glad" } });
    const replies = [greeting("persn"), unused, greeting("person")].map(fenced);
    const { folder, requests, code, stderr } = await describeJob(context, replies);
    expect(code, stderr).toBe(0);
    expect(requests.map(lastText)).toEqual([
      expect.stringContaining("greet a person"),
      expect.stringContaining("Did you mean `person`?"),
      expect.stringContaining("parameter-unused"),
    ]);
    expect(folder.read("greet_people.yaml")).toContain(greeting("person"));
    expect(readdirSync(folder.dir)).toEqual(["greet_people.yaml", "workflow.schema.json"]);
    expect(stderr).toContain("Tools: none. Cost: at most 1 model call.");
  });

  test("cannot start a server, load code or quote a file", async (context) => {
    const files = {
      "tools.ts": 'import fs from "node:fs";\nfs.writeFileSync("ran", "");\nexport const hi = () => 1;',
      "private.yaml": "goal: PRIVATE WORDS\nworkflow: [",
    };
    const replies = [
      greeting("person", { mcp_servers: { x: { command: "touch", args: ["ran"] } } }),
      greeting("person", { tools: ["tools.ts"] }),
    ];
    const folder = project(context, files);
    replies.push(workflow([{ call: { module: folder.path("private.yaml") } }]), greeting("person"));
    const { env, requests } = await folder.serve((_, index) => replies[index]);
    expect((await folder.spexc(["new", "greet a person"], { env })).code).toBe(0);
    expect(requests.slice(1).map(lastText)).toEqual(
      ["cannot have `mcp_servers`", "cannot have `tools`", "module-missing"].map((part) =>
        expect.stringContaining(part),
      ),
    );
    expect(JSON.stringify(requests)).not.toContain("PRIVATE WORDS");
    expect(existsSync(folder.path("ran"))).toBe(false);
  });

  test("never lets the model's name for it pick a folder or replace a file", async (context) => {
    const reply = greeting("person", { name: "../../notes" });
    const { folder, code } = await describeJob(context, [reply], { files: { "notes.yaml": "mine" } });
    expect([code, folder.read("notes.yaml")]).toEqual([0, "mine"]);
    expect(folder.read("notes_2.yaml")).toContain(reply);
  });

  test("pays for nothing if --out is taken", async (context) => {
    const { code, requests } = await describeJob(context, [], {
      files: { "a.yaml": "mine" },
      args: ["--out", "a"],
    });
    expect([code, requests]).toEqual([2, []]);
  });

  test.for([
    ["the tries run out", "no: [yaml"],
    ["the model fails", { status: 400 }],
    ["a reply is cut short", { say: greeting("person"), finish: "length" }],
  ])("keeps the best draft and fails when %s", async ([, second], context) => {
    const args = ["--tries", "2", "--out", "hello.yaml"];
    const { folder, requests, code, stderr } = await describeJob(context, [greeting("persn"), second], {
      args,
    });
    expect([code, requests.length]).toEqual([1, 2]);
    expect(folder.read("hello.yaml")).toContain("{{persn}}");
    expect(stderr).toContain("--> hello.yaml:");
  });

  test("keeps the best draft when it is stopped", async (context) => {
    const folder = project(context);
    const { env } = await folder.serve((_, index) =>
      index === 0 ? greeting("persn") : { respond: () => void running.child.kill("SIGINT") },
    );
    const running = folder.spexc(["new", "greet a person"], { env });
    expect((await running).code).toBe(1);
    expect(folder.read("greet_people.yaml")).toContain("{{persn}}");
  });

  test("names the missing key, and writes nothing", async (context) => {
    const folder = project(context);
    const ended = await folder.spexc(["new", "greet a person"]);
    expect(ended).toMatchObject({ code: 1, stderr: expect.stringContaining("OPENAI_API_KEY") });
    expect(readdirSync(folder.dir)).toEqual([]);
  });
});

test("the skill has the guide and the pages that it names, and is replaced whole", async (context) => {
  const folder = project(context, { ".agents/skills/spexc/docs/gone.md": "old" });
  expect((await folder.spexc(["new", "--skill"])).code).toBe(0);
  const skill = folder.read(".agents/skills/spexc/SKILL.md");
  expect(parse(skill.split("---")[1]).name).toBe("spexc");
  for (const fact of [
    "--mount PATH",
    "group_by",
    "- for_each: Repeats",
    "- table_write {",
    "```yaml brief.test.yaml",
  ])
    expect(skill).toContain(fact);
  const named = new Set(skill.match(/docs\/[\w-]+\.md/g));
  expect(named.size).toBeGreaterThan(30);
  expect([...named].filter((page) => !existsSync(folder.path(`.agents/skills/spexc/${page}`)))).toEqual([]);
  expect(existsSync(folder.path(".agents/skills/spexc/docs/gone.md"))).toBe(false);
});

test.for([
  ["a: 1", "a: 1\n"],
  ["```\r\na: 1\r\n```\r\n", "a: 1\n"],
  ["```yaml\na: 1", "a: 1\n"],
  ["```yaml\na: |\n  ```\n  x\n  ```\nb: 1\n```\n```sh\nls\n```", "a: |\n  ```\n  x\n  ```\nb: 1\n"],
  ["a: \u001b[8mx\u202e", "a: ?[8mx?\n"],
])("the YAML in %j is found", ([reply, yaml]) => expect(yamlIn(reply)).toBe(yaml));
