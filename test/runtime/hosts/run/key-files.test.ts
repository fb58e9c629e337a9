import { execSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { relative } from "node:path";
import { expect, test } from "vitest";
import { keyFilesIn } from "../../../../runtime/sandbox/key-files.js";
import { needs } from "../../../support/processes.js";
import { project } from "../../../support/project.js";
import { runner, tool } from "../../../support/runs.js";

const PRIVATE_KEY = "-----BEGIN PRIVATE KEY-----\nmade up\n";
const HIDDEN = {
  ".env.local": "made up",
  ".envrc": "made up",
  "api/deep/.env": "made up",
  "api/prod.env": "made up",
  ".npmrc": "made up",
  "home/.netrc": "made up",
  "home/.git-credentials": "made up",
  "deploy/id_ed25519": "made up",
  "tls/server.pem": PRIVATE_KEY,
  "service-account.json": JSON.stringify({ private_key: PRIVATE_KEY }),
  "clone/.git/config": "[remote]\nurl = https://me:made-up@git.invalid/shop\n",
};
const VISIBLE = {
  ".env.example": "A=",
  "api/.env.local.sample": "A=",
  "py/.env/pyvenv.cfg": "home = /usr",
  "deploy/id_ed25519.pub": "public",
  "tls/ca.pem": "-----BEGIN CERTIFICATE-----\n",
  "keys.json": "{}",
  ".git/config": "[remote]\nurl = git@git.invalid:shop\n",
};

test("key files are found at any depth, and examples, certificates and public keys are not", (context) => {
  const user = project(context, { ...HIDDEN, ...VISIBLE, "home/.aws/credentials": "made up" });
  const found = keyFilesIn(user.dir).map((path) => relative(user.dir, path));
  expect(found.toSorted()).toEqual([...Object.keys(HIDDEN), "home/.aws"].toSorted());
});

test.for([
  ["a mount", ["--mount", "shop"], "shop/"],
  ["a workspace of the user's", ["--workspace-dir", "shop"], ""],
])("%s hides them from the file tools, and the run keeps no copy", async ([, args, folder], context) => {
  const read = (path) => tool("fs_read", { path: folder + path }, { on_error: "continue" });
  const files = { "shop/api/.env.local": "A=made-up", "shop/.env.example": "A=example" };
  const run = await runner(context, [read("api/.env.local"), read(".env.example")], {}, files);
  await run.start(args);
  const [hidden, example] = run.history().entries.filter(({ kind }) => kind === "tool");
  expect(hidden.result.error).toContain("may hold keys");
  expect(JSON.stringify(example.result)).toContain("A=example");
  const copies = readdirSync(run.path("run"), { recursive: true, encoding: "utf8" }).filter((name) =>
    name.startsWith("files/"),
  );
  expect(copies.map((name) => run.read(`run/${name}`))).not.toContain("A=made-up");
});

test("a .env file that the run wrote itself is still there after a resume", async (context) => {
  const steps = [
    tool("fs_write", { path: ".env", content: "PORT=1" }),
    { input: { prompt: "Go?" } },
    tool("fs_read", { path: ".env" }),
  ];
  const run = await runner(context, steps, {}, { "shop/a.txt": "" });
  await run.start(["--workspace-dir", "shop"]);
  expect(JSON.stringify((await run.resume(["--answer", "y"])).result)).toContain("PORT=1");
});

test("a commit in a writable mount leaves a hidden file as Git has it", async (context) => {
  needs(context, "bwrap");
  const files = { "shop/.npmrc": "fund=false", "shop/my app/.env.test": "PORT=1", "shop/a.txt": "old" };
  const commit = "git -c user.name=Test -c user.email=test@example.com commit -qam";
  const text = `cd shop && echo new > a.txt && ${commit} Edit && cat .npmrc`;
  const run = await runner(context, [tool("shell_run", { text })], {}, files);
  const inShop = (script) => execSync(script, { cwd: run.path("shop"), encoding: "utf8" });
  inShop(`git init -q && git add -f . && ${commit} Start`);
  expect((await run.start(["--mount", "shop:shop:rw"])).result).toEqual({ output: "", returncode: 0 });
  expect(inShop("git show --name-only --format=")).toBe("a.txt\n");
});
