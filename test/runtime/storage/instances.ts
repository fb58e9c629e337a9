/** Several instances of an application, each with a disk of its own. `place` gives an empty store for them to share. */

import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listRuns, prune, resumeDue, send } from "../../../runtime/hosts/library/index.js";
import { application } from "../../support/applications.js";
import { tool } from "../../support/runs.js";

const BIG = Array.from({ length: 2000 }, (_, row) => `row ${row}\n`).join("");
const ask = (name) => ({ input: { prompt: "Go on?", save_as: name } });
const append = (content) => tool("fs_write", { path: "log.txt", content, append: true });

export function instancesContract(place) {
  test("a run goes from one instance to another and back, with its files", async (context) => {
    const app = await application(
      context,
      [
        append(BIG),
        tool("fs_write", { path: "old/draft.txt", content: "draft" }),
        ask("first"),
        append("{{first}}"),
        tool("fs_remove", { path: "old", recursive: true }),
        ask("second"),
        append("{{second}}"),
        tool("fs_read", { path: "log.txt" }, { save_as: "log" }),
        ask("third"),
        tool("fs_read", { path: "edit.txt" }, { save_as: "edit" }),
        { return: "{{log.text}}{{edit.text}}" },
      ],
      { config: { enabled_tools: ["fs_write", "fs_read", "fs_remove"] } },
    );
    const { open } = await place(context);
    const [a, b] = [await open(), await open()];
    const answer = (store, text) => app.resume({ store, runDir: "run", answers: [{ text }] });
    const workspace = join(a.localFolder, "run/workspace");
    expect(await app.start({}, { store: a, runDir: "run" })).toMatchObject({
      status: "paused",
      runDir: "run",
    });
    expect(await listRuns({ store: b })).toMatchObject([{ runDir: "run", status: "paused" }]);
    await answer(b, "B");
    await answer(a, "A");
    expect(readdirSync(workspace).toSorted()).toEqual(["log.txt", "outputs"]);
    writeFileSync(join(workspace, "edit.txt"), ", edited");
    expect((await answer(a, "")).result).toBe(`${BIG}BA, edited`);
    expect((await b.list("run/files")).filter((name) => name.endsWith(".delta"))).toHaveLength(2);

    expect(await prune({ store: b, olderThan: "0s" })).toEqual([{ runDir: "run", status: "done" }]);
    expect([await a.list("run"), existsSync(join(b.localFolder, "run"))]).toEqual([[], false]);
    await prune({ store: a, olderThan: "1d" });
    expect(existsSync(workspace)).toBe(false);
  });

  test("one instance starts a run, a second sends its event, and a third wakes it, with no disk", async (context) => {
    const app = await application(context, [
      { wait: { event: "paid", save_as: "paid" } },
      { return: "paid" },
    ]);
    const { open } = await place(context);
    const stores = [await open(), await open(), await open()];
    const { runDir, status } = await app.start({}, { store: stores[0], runDir: undefined, longestSleep: 0 });
    expect(status).toBe("paused");
    await send(runDir, "paid", { amount: 7 }, { store: stores[1] });
    await expect
      .poll(() => resumeDue([app.workflow], { store: stores[2], env: app.env }))
      .toMatchObject([{ result: { amount: 7 } }]);
    expect(stores.flatMap(({ localFolder }) => readdirSync(localFolder))).toEqual([]);
  });
}
