import { existsSync, readdirSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listRuns, prune, resumeDue, send } from "../../../runtime/hosts/library/index.js";
import { pruneRuns } from "../../../runtime/hosts/retention/runs.js";
import { Timers } from "../../../runtime/hosts/timers.js";
import { localStore } from "../../../runtime/storage/folder.js";
import { application } from "../../support/applications.js";

/** Runs of each status, which last wrote two days ago, and one that is new. */
async function oldRuns(context) {
  const app = await application(
    context,
    [{ wait: { event: "go", timeout: "30d", save_as: "sent" } }, { return: "sent" }],
    {},
  );
  const folder = app.path("runs");
  const age = (name) => utimesSync(join(folder, name, "journal.jsonl"), ...twoDaysAgo());
  for (const name of ["done", "new", "paused", "crashed", "running", "mixed"]) {
    const runDir = join(folder, name);
    await app.start({}, { runDir, longestSleep: 0 });
    if (["done", "new", "mixed"].includes(name)) await send(runDir, "go").then(() => app.resume({ runDir }));
    const journal = join(runDir, "journal.jsonl");
    if (["crashed", "running"].includes(name))
      await localStore.put(journal, readFileSync(journal, "utf8").replace(/\n.*/s, "\n"));
    if (name !== "new") age(name);
  }
  app.write("runs/mixed/notes.txt", "mine");
  app.write("runs/damaged/journal.jsonl", "damaged\nlines\n");
  age("damaged");
  const lease = await localStore.lease(join(folder, "running"));
  context.onTestFinished(() => lease.release());
  const left = () => readdirSync(folder).filter((name) => !name.startsWith("."));
  return { ...app, folder, left };
}

const twoDaysAgo = () => [0, Date.now() / 1000 - 2 * 86_400] as const;

test("pruning takes old finished runs with their timers, and others only when asked", async (context) => {
  const { folder, left } = await oldRuns(context);
  const all = left();
  const timers = () =>
    readdirSync(join(folder, ".timers"), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => JSON.parse(readFileSync(join(entry.parentPath, entry.name), "utf8")));
  const report = [
    { runDir: join(folder, "done"), status: "done" },
    { runDir: join(folder, "mixed"), status: "done", reason: "its folder also holds notes.txt" },
  ];
  expect(await prune({ folder, olderThan: "3d" })).toEqual([]);
  expect(await prune({ folder, olderThan: "1d", dryRun: true })).toEqual(report);
  expect([left(), timers().includes("done")]).toEqual([all, true]);
  expect(await prune({ folder, olderThan: "1d" })).toEqual(report);
  expect(new Set(timers())).toEqual(new Set(["crashed", "mixed", "new", "paused", "running"]));

  await prune({ folder, olderThan: "1d", statuses: ["paused", "crashed", "unreadable"] });
  expect(left()).toEqual(["mixed", "new", "running"]);
  await expect(prune({ folder, olderThan: "1d", statuses: ["running"] })).rejects.toThrow("must be one of");
  await expect(prune({ folder, olderThan: "30" })).rejects.toThrow("must be a duration such as");
});

test("`keep` prunes as due runs are resumed, and finishes a removal that a crash cut short", async (context) => {
  const { folder } = await oldRuns(context);
  await localStore.put(join(folder, "half/result.json"), "1");
  for (const name of ["half", "new"]) await localStore.put(join(folder, ".removing", name), "");
  await resumeDue([], { folder, keep: "1d" });
  expect(existsSync(join(folder, "half"))).toBe(false);
  expect(
    (await listRuns({ folder }))
      .map(({ status }) => status)
      .toSorted()
      .join(" "),
  ).toBe("crashed done done paused running unreadable");
});

test("a run that takes a pruned run's name during the pruning keeps its timer", async (context) => {
  const { folder, start } = await oldRuns(context);
  const runDir = join(folder, "done");
  let again: Promise<{ status: string }> | undefined;
  const store = Object.create(localStore, {
    list: {
      async value(key) {
        if (key.endsWith(".timers")) await (again ??= start({}, { runDir, longestSleep: 0 }));
        return await localStore.list(key);
      },
    },
  });
  await pruneRuns(store, folder, { olderThan: 86_400 });
  const woken = [];
  await new Timers(localStore, join(folder, ".timers"), () => Date.now() + 31 * 86_400_000).fireDue({
    fire: async (id) => woken.push(id) > 0,
    onError: expect.unreachable,
  });
  expect([(await again).status, woken.includes("done")]).toEqual(["paused", true]);
});
