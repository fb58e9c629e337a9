import { cpSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { execute, needs, ROOT } from "./support/processes.js";
import { project, workflow } from "./support/project.js";
import { echo } from "./support/runs.js";
import { typeErrorsIn } from "./support/tsc.js";

const SLOW = { timeout: 900_000 };
const FILES = {
  "hello.yaml": workflow([{ task: { instruction: "Greet {{who}}" } }], { parameters: { who: "you" } }),
  "replies.yaml": '"*": Hello',
};

// npm needs the machine's own settings, such as its certificates, but not those of the npm that started the tests.
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_|git_(dir|index|work))|_API_KEY$|^OPENAI_/i.test(name),
    ),
  ),
  npm_config_prefer_offline: "true",
  ...Object.fromEntries(
    ["AUTHOR", "COMMITTER"].flatMap((role) => [
      [`GIT_${role}_NAME`, "test"],
      [`GIT_${role}_EMAIL`, "test@example.com"],
    ]),
  ),
};

async function must(cwd, command, ...args) {
  const { code, stdout, stderr } = await execute(command, args, { cwd, env });
  if (code !== 0) throw new Error(`${command} ${args.join(" ")} exited with ${code}:\n${stdout}${stderr}`);
  return stdout.trim();
}

/** A repository with the files of this checkout as they are now, and nothing installed or built. */
async function freshRepository(context) {
  needs(context, "git");
  const { dir } = project(context);
  await must(dir, "git", "init", "-q");
  await must(ROOT, "git", `--git-dir=${dir}/.git`, "--work-tree=.", "add", ".");
  await must(dir, "git", "checkout-index", "--all", "--index");
  await must(dir, "git", "commit", "-qm", "All");
  return dir;
}

/** Compiles an application with `tsc`, and has it run 21 workflows that use a model and both kinds of tools. */
async function expectLibraryToWork(app) {
  cpSync(join(ROOT, "test/fixtures/library-app"), app.dir, { recursive: true });
  await must(app.dir, "npx", "--no", "spexc", "build", "order.yaml");
  expect(await typeErrorsIn(app)).toBe("");
  await must(
    app.dir,
    "node",
    join(ROOT, "node_modules/typescript/bin/tsc"),
    "--noEmit",
    "false",
    "--outDir",
    "out",
  );
  const { stdout, stderr } = await app.node(["out/app.js"], { env: (await app.serve(echo)).env });
  expect(stderr).toBe("");
  expect(JSON.parse(stdout)).toEqual({
    steps: ["run", "tool", "task", "tool"],
    total: 6,
    calls: 1,
    many: Array.from({ length: 20 }, (_, count) => ({
      total: count * 3,
      note: `<Thank the buyer of item ${count}>`,
    })),
  });
  expect(app.read("runs/7/workspace/receipt.txt")).toBe("item 7: 21");
}

test("`npm start` works in a fresh clone, and says that its replies are scripted", SLOW, async (context) => {
  const { code, stdout, stderr } = await execute("npm", ["start"], {
    cwd: await freshRepository(context),
    env,
  });
  expect(code, stderr).toBe(0);
  expect(stderr).toContain("scripted replies");
  expect(stdout).toContain("two high tides");
});

test("a project that installs the tarball can run, import and type-check", SLOW, async (context) => {
  const app = project(context, { ...FILES, "package.json": '{ "type": "module" }' });
  const tarball = await must(
    ROOT,
    "npm",
    "pack",
    "--silent",
    "--ignore-scripts",
    "--pack-destination",
    app.dir,
  );
  await must(app.dir, "npm", "install", `./${tarball}`);
  expect(await must(app.dir, "npx", "--no", "spexc", "run", "hello.yaml", "--replies", "replies.yaml")).toBe(
    "Hello",
  );

  await expectLibraryToWork(app);

  await must(app.dir, "npx", "--no", "spexc", "build", "hello.yaml");
  app.write(
    "use.ts",
    'import { check } from "spexc";\nimport type { HelloInput } from "./generated/hello.js";\nexport const input: HelloInput = { who: check.length };',
  );
  expect(await typeErrorsIn(app)).toMatch(/^use\.ts.*Type 'number' is not assignable to type 'string'\.\n$/);
  expect(
    await must(app.dir, "node", "-e", 'import("spexc").then(({ check }) => console.log(typeof check))'),
  ).toBe("function");
});

test("a global install from a git URL runs", SLOW, async (context) => {
  const app = project(context, FILES);
  await must(
    app.dir,
    "npm",
    "install",
    "--global",
    "--prefix",
    app.path("global"),
    `git+${pathToFileURL(await freshRepository(context)).href}`,
  );
  expect(
    await must(app.dir, app.path("global/bin/spexc"), "run", "hello.yaml", "--replies", "replies.yaml"),
  ).toBe("Hello");
});

test(
  "pre-commit installs the hook from git, and it refuses a module that breaks its caller",
  SLOW,
  async (context) => {
    needs(context, "pre-commit");
    const repo = await freshRepository(context);
    const module = (name) =>
      workflow([{ task: { instruction: `Visit {{${name}}}` } }], {
        parameters: { [name]: `\${${name.toUpperCase()}}` },
      });
    const app = project(context, {
      ".pre-commit-config.yaml": JSON.stringify({
        repos: [
          {
            repo: pathToFileURL(repo).href,
            rev: await must(repo, "git", "rev-parse", "HEAD"),
            hooks: [{ id: "spexc-check" }],
          },
        ],
      }),
      "flows/trip.yaml": workflow([{ call: { module: "../lib/visit.yaml", parameters: { city: "Oban" } } }]),
      "lib/visit.yaml": module("city"),
      "compose.yaml": "name: not a program\nservices: {}\n",
    });
    const hookEnv = { ...env, PRE_COMMIT_HOME: project(context).dir };
    const commit = async () => {
      await must(app.dir, "git", "add", ".");
      return await execute("git", ["commit", "-m", "Change"], { cwd: app.dir, env: hookEnv });
    };
    await must(app.dir, "git", "init", "-q");
    await execute("pre-commit", ["install"], { cwd: app.dir, env: hookEnv });
    const good = await commit();
    expect(good.code, good.stderr).toBe(0);
    expect(good.stderr).toMatch(/spexc check\.+Passed/);

    app.write("lib/visit.yaml", module("destination"));
    const bad = await commit();
    expect(bad.code).toBe(1);
    expect(bad.stderr).toMatch(/needs the argument `destination`.\n *--> flows\/trip.yaml/);
  },
);
