import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, rmSync } from "node:fs";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { Mirror } from "../../../../runtime/hosts/temporal/store/mirror.js";
import { Payloads } from "../../../../runtime/hosts/temporal/store/payloads.js";
import { NotRelocatableError } from "../../../../runtime/hosts/temporal/worker/commands/not-relocatable.js";
import { CommandServer } from "../../../../runtime/hosts/temporal/worker/commands/server.js";
import { editsBetween, Tree } from "../../../../runtime/hosts/temporal/worker/commands/tree.js";
import {
  OwnerWorkspace,
  VersionReader,
} from "../../../../runtime/hosts/temporal/worker/commands/versions.js";
import { Secrets } from "../../../../runtime/journal/secrets.js";
import { FolderStore } from "../../../../runtime/storage/folder.js";
import { needs } from "../../../support/processes.js";
import { project } from "../../../support/project.js";

const LISTING =
  "find . -mindepth 1 -printf '%p %y %m %l\\n' | sort; find . -type f | sort | xargs -r tail -v";

/** An owner's workspace, a copy of it elsewhere, and a plain folder to compare them with. */
function places(root) {
  const store = new FolderStore(`${root}/store`);
  const payloads = new Payloads(store, new Secrets({}));
  const [home, away, plain] = ["home", "away", "plain"].map((name) => {
    const cwd = `${root}/${name}/workspace`;
    mkdirSync(cwd, { recursive: true });
    const run = (script) => spawnSync("sh", ["-c", script], { cwd, encoding: "utf8" }).stdout;
    return { run, tree: new Tree(cwd, `${root}/${name}`), mirror: new Mirror(store, `${root}/${name}`) };
  });
  const original = new OwnerWorkspace(home.tree, payloads, home.mirror);
  const copyOut = async () => {
    const base = await original.publish();
    const edits = editsBetween(away.tree.entries, await new VersionReader(payloads).entriesOf(base.payload));
    await away.mirror.pullFiles(JSON.stringify(edits));
    away.tree.apply(edits);
    away.tree.scan();
    return base;
  };
  const mergeBack = async (base) => {
    const edits = away.tree.scan();
    await away.mirror.pushFiles(JSON.stringify(edits));
    await home.mirror.pullFiles(JSON.stringify(edits));
    try {
      return original.merge(base, edits);
    } catch (error) {
      if (error instanceof NotRelocatableError) return false;
      throw error;
    }
  };
  return { store, payloads, home, away, plain, original, copyOut, mergeBack };
}

const command = fc
  .tuple(
    fc.constantFrom(
      "echo x >> @",
      "echo y > @",
      "mkdir -p @",
      "rm -r @",
      "chmod u+x @",
      "ln -sT /nowhere @",
      "rm -r @; echo z > @",
    ),
    fc.constantFrom("a", "a-b", "a/b", "a/b/c", "a/d", "e"),
  )
  .map(([script, path]) => script.replaceAll("@", path));

test("of two commands at once, the outcome is that of one after the other", async (context) => {
  needs(context, "GNU find", process.platform === "linux");
  const folder = project(context);
  const outcomes = new Set();
  let count = 0;
  const property = fc.asyncProperty(
    fc.array(fc.tuple(command, command), { minLength: 8, maxLength: 8 }),
    async (rounds) => {
      const { home, away, plain, copyOut, mergeBack } = places(folder.path(`${count++}`));
      for (const [here, there] of rounds) {
        const base = await copyOut();
        const before = home.run(LISTING);
        expect(away.run(LISTING)).toBe(before);
        home.run(here);
        away.run(there);
        const isMerged = await mergeBack(base);
        if (!isMerged) home.run(there);
        outcomes.add(isMerged);
        const orders = [`${here}; ${there}`, `${there}; ${here}`].map((both) =>
          plain.run(`rm -rf ../try; cp -a . ../try; cd ../try; ${both}; ${LISTING}`),
        );
        expect(orders).toContain(home.run(LISTING));
        plain.run("rm -rf ./*; cp -a ../../home/workspace/. .");
      }
    },
  );
  await fc.assert(property, { seed: 11, numRuns: Number(process.env.SPEXC_PROGRAMS ?? 6) });
  expect(outcomes).toEqual(new Set([true, false]));
});

test("commands that begin together share a scan, and their copies are made in turn", async (context) => {
  const folder = project(context);
  const { store, payloads, home, original } = places(folder.dir);
  for (let file = 0; file < 150; file += 1) folder.write(`home/workspace/${file}`, "");
  const scan = vi.spyOn(home.tree, "scan");
  const versions = await Promise.all([1, 2, 3].map(() => original.publish()));
  expect(scan).toHaveBeenCalledTimes(1);

  const copies = [];
  const sizesBefore = [];
  let release;
  const allBegun = new Promise((resolve) => (release = resolve));
  const openTools = (workspace) => {
    sizesBefore.push(copies.map((copy) => readdirSync(copy).length));
    if (copies.push(workspace) === versions.length) release({ value: null });
    return { describe: async () => "", call: () => allBegun, toolbox: { close: async () => {} } } as never;
  };
  const server = new CommandServer(store, payloads, openTools, () => {});
  context.onTestFinished(() => server.close());
  const command = { tool: "shell_run", arguments: {}, workspace: versions[0].payload, confinement: "" };
  const call = { kind: "command", label: "", request: await payloads.send(command) } as const;
  await Promise.all(["a", "b", "c"].map((id) => server.serve({ ...call, id }, context.signal)));
  expect(sizesBefore).toEqual([[], [150], [150, 150]]);
});

test("a copy is right after more versions than one chain holds", async (context) => {
  const folder = project(context);
  const { away, original, copyOut } = places(folder.dir);
  for (let version = 0; version < 103; version += 1) {
    folder.write(`home/workspace/${version}`, "");
    rmSync(folder.path(`home/workspace/${version - 3}`), { force: true });
    await original.publish();
  }
  await copyOut();
  expect([...away.tree.entries.keys()]).toEqual(["100", "101", "102"]);
});
