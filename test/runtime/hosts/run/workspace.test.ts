/** What a run records of its workspace, with the real built-in tools. */

import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { runWorkflow } from "../../../../runtime/hosts/run/index.js";
import { byAsking } from "../../../../runtime/hosts/suspension.js";
import { readRun } from "../../../../runtime/journal/index.js";
import { Snapshots } from "../../../../runtime/journal/snapshots.js";
import { scriptedModel } from "../../../../runtime/model/scripted.js";
import { localStore } from "../../../../runtime/storage/folder.js";
import { builtInTools } from "../../../../runtime/tools/built-in.js";
import { extend } from "../../../../runtime/tools/custom/extend.js";
import { loadWorkflow } from "../../../support/load.js";
import { memoryStore } from "../../../support/memory-store.js";
import { checkFiles, emitModules } from "../../../support/memory.js";
import { needs, ROOT } from "../../../support/processes.js";
import { project, workflow } from "../../../support/project.js";
import { fanOut, tool } from "../../../support/runs.js";
import { SOURCE_FAMILIES, toolbox } from "../../../support/toolbox.js";

const ASK = { input: { prompt: "Go on?" } };
const write = (path, content = "x", rest = {}) => tool("fs_write", { path, content, ...rest });
const shell = (text) => tool("shell_run", { text }, { save_as: "shell" });

/** Returns a function that runs the steps in this process. `own` replaces built-in tools with functions. */
async function program(user, steps, { sandbox = "none", own = {} } = {}) {
  const only = [...JSON.stringify(steps).matchAll(/"name":"(\w+)"/g)].map(([, name]) => name);
  const loaded = loadWorkflow(await emitModules(checkFiles(workflow(steps))));
  const open = builtInTools({
    families: SOURCE_FAMILIES,
    sandboxes: () => import("../../../../runtime/sandbox/index.js"),
    only,
  });
  const functions = {
    tools: Object.keys(own).map((name) => ({ spec: { name, description: "", parameters: {} } })),
    isUnchecked: true,
    call: async ({ spec }) => ({ value: own[spec.name]() }),
  };
  return (name, options = {}) =>
    runWorkflow(loaded, {
      runDir: user.path(name),
      runId: "test",
      program: "test",
      env: () => ({ PATH: process.env.PATH }),
      openModel: () => scriptedModel({}),
      openTools: (env, workspace, _, { tmp }) =>
        extend(open({ env, workspace, tmp, sandbox: sandbox as never, allowNetwork: false, notify() {} }), [
          functions,
        ]),
      ...options,
    });
}

const meanwhile = (action) => ({ wait: byAsking(async () => (action(), "repeat")) });
const pathsOf = async (runDir) =>
  (await readRun(localStore, runDir)).entries.flatMap((entry) =>
    entry.kind === "tool" ? [(entry.files ?? []).map(([path]) => path)] : [],
  );

test("a file tool makes the same system calls, however many files the workspace has", async (context) => {
  const user = project(context);
  const steps = [
    write("src/{{item}}.txt"),
    tool("string_replace", { path: "src/{{item}}.txt", old_string: "x", new_string: "y" }),
    tool("fs_move", { src: "src/{{item}}.txt", dst: "out/{{item}}.txt" }),
    tool("fs_remove", { path: "out/{{item}}.txt" }),
  ];
  const run = await program(user, [write("src/first"), ASK, fanOut([1, 2, 3], steps, { concurrency: 1 })]);
  const spies = (["lstatSync", "readdirSync", "openSync"] as const).map((name) => vi.spyOn(fs, name));
  syncBuiltinESMExports();
  context.onTestFinished(() => (vi.restoreAllMocks(), syncBuiltinESMExports()));
  const counts = [];
  for (const size of [1, 300]) {
    for (let index = 0; index < size; index += 1) user.write(`given${size}/src/f${index}`, "");
    const options = { workspace: user.path(`given${size}`), ...meanwhile(() => vi.clearAllMocks()) };
    expect(await run(`run${size}`, options)).toMatchObject({ status: "done" });
    counts.push(spies.map(({ mock }) => mock.calls.length));
  }
  expect(counts[0][0]).toBeGreaterThan(0);
  expect(counts[1]).toEqual(counts[0]);
});

test("a scan of the paths that file tools touched finds all that a whole scan does", async (context) => {
  const path = fc.constantFrom("a", "b", "a/b", "a/b/c", "b/a", "link", "link/b", "same", "c/\uD800", ".");
  const call = fc.oneof(
    fc.tuple(fc.constant("fs_write"), fc.record({ path, content: fc.string(), append: fc.boolean() })),
    fc.tuple(fc.constantFrom("fs_mkdir", "fs_list"), fc.record({ path })),
    fc.tuple(fc.constant("fs_remove"), fc.record({ path, recursive: fc.boolean() })),
    fc.tuple(fc.constant("fs_move"), fc.record({ src: path, dst: path, overwrite: fc.boolean() })),
  );
  const property = fc.asyncProperty(fc.array(call, { minLength: 15, maxLength: 25 }), async (calls) => {
    const { tools, folder } = toolbox(context, { "a/b/c": "old", other: "old" });
    fs.symlinkSync("a", folder.path("workspace/link"));
    fs.linkSync(folder.path("workspace/other"), folder.path("workspace/same"));
    const snapshots = new Snapshots(folder.path("workspace"), folder.path("run"));
    snapshots.findChanges();
    for (const [name, given] of calls) {
      const touched = [];
      const onTouched = (more) => void touched.push(...more);
      await tools.call({ name, arguments: { ...given } }, undefined, {
        step: { id: "1", kind: "task" },
        onTouched,
      });
      snapshots.findChanges(undefined, touched);
      expect(snapshots.findChanges()).toEqual([]);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
});

test("an edit from outside is recorded by the first call that can see it, and a replay has it", async (context) => {
  const user = project(context);
  const run = await program(user, [
    write("listed/old"),
    ASK,
    write("own"),
    tool("fs_read", { path: "read" }),
    tool("fs_list", { path: "listed" }),
    shell("cat other"),
  ]);
  const edit = () => {
    for (const name of ["read", "listed/new", "other"]) user.write(`run/workspace/${name}`, "edited");
    fs.rmSync(user.path("run/workspace/listed/old"));
  };
  await run("run", meanwhile(edit));
  expect((await pathsOf(user.path("run"))).slice(1)).toEqual([
    ["own"],
    ["read"],
    ["listed/old", "listed/new"],
    ["other"],
  ]);
  expect(await run("again", { replay: { runDir: user.path("run") }, offline: true })).toMatchObject({
    status: "done",
  });
  expect(fs.readdirSync(user.path("again/workspace/listed"))).toEqual(["new"]);
  expect(["read", "other"].map((name) => user.read(`again/workspace/${name}`))).toEqual(["edited", "edited"]);
});

test("a recorded result is not reused once the workspace has been edited where no file tool has looked", async (context) => {
  const user = project(context);
  const steps = (mode) => [
    write("data", "old"),
    write("own", "x", mode),
    { input: { prompt: `${mode.mode}?` } },
    shell("cat data"),
    { return: "shell.output" },
  ];
  await (
    await program(user, steps({}))
  )(
    "run",
    meanwhile(() => {}),
  );
  const changed = await program(user, steps({ mode: "text" }));
  const outcome = await changed("again", {
    replay: { runDir: user.path("run") },
    ...meanwhile(() => user.write("again/workspace/data", "new")),
  });
  // Without a sandbox the command is a side effect, so it was run again only after a question.
  expect(outcome.result).toBe("new");
});

test("a function of the user's with the name of a file tool has the whole workspace scanned", async (context) => {
  const user = project(context);
  const own = { fs_write: () => (user.write("run/workspace/elsewhere", "x"), { path: "a", size: 1 }) };
  await (
    await program(user, [write("a")], { own })
  )("run");
  expect(await pathsOf(user.path("run"))).toEqual([["elsewhere"]]);
});

test("a run of spexc 0.1.0 gets its workspace back, resumes with deltas on its files, and replays", async (context) => {
  const user = project(context, join(ROOT, "test/fixtures/run-whole-files"));
  const before = user.read("run/workspace/kept/logs/a.txt");
  fs.rmSync(user.path("run/workspace"), { recursive: true });
  const bundle = await user.build();
  const resumed = await user.node([bundle, "--json", "--run-dir", "run", "--resume", "--answer", "last"]);
  const expected = `${before.replace(" 700,", " seven,")}last\n`;
  expect(JSON.parse(resumed.stdout).result).toBe(expected);
  expect(fs.readdirSync(user.path("run/files")).filter((name) => name.endsWith(".delta"))).toHaveLength(2);
  const replayed = await user.node([bundle, "--run-dir", "again", "--replay", "run", "--offline"]);
  expect(replayed.code, replayed.stderr).toBe(0);
  expect(user.read("again/workspace/kept/logs/a.txt")).toBe(expected);
});

test.for(["the folder", "another store"])(
  "/tmp lasts over a pause, and no longer than the run: %s",
  async (kind, context) => {
    needs(context, "bwrap");
    const user = project(context);
    const steps = [
      shell("mkdir /tmp/d; seq 3 > /tmp/d/x"),
      ASK,
      shell("cat /tmp/d/x"),
      { return: "shell.output" },
    ];
    const run = await program(user, steps, { sandbox: "bubblewrap" });
    const store = kind === "the folder" ? localStore : memoryStore();
    expect(await run("run", { store })).toMatchObject({ status: "paused" });
    if (store !== localStore) fs.rmSync(user.path("run"), { recursive: true });
    expect(await run("run", { store, resume: true, answers: [{ text: "yes" }] })).toMatchObject({
      result: "1\n2\n3\n",
    });
    expect(String([fs.readdirSync(user.path("run")), await store.list(user.path("run"))])).not.toContain(
      "tmp",
    );
  },
);
