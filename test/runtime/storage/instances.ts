/** Several instances of an application, each with a disk of its own. `place` gives an empty store for them to share. */

import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { check } from "../../../compiler/index.js";
import { Chat } from "../../../runtime/hosts/chat/index.js";
import { eraseIdleConversations } from "../../../runtime/hosts/retention/conversations.js";
import { scriptedModel } from "../../../runtime/model/scripted.js";
import { disk } from "../../../toolchain/system/files.js";
import { loadProgram } from "../../../toolchain/system/load.js";
import { project } from "../../support/project.js";
import { slow } from "../../support/processes.js";
import { eraseConversation, listRuns, prune, resumeDue, send } from "../../../runtime/hosts/library/index.js";
import { application } from "../../support/applications.js";
import { tool } from "../../support/runs.js";

const BIG = Array.from({ length: 2000 }, (_, row) => `row ${row}\n`).join("");
const ask = (name) => ({ input: { prompt: "Go on?", save_as: name } });
const append = (content) => tool("fs_write", { path: "log.txt", content, append: true });

const NOTES = `
main:
  type: flow agent
  description: Takes notes.
  exit: After 3600 seconds of silence, say "Still there?".
  steps:
    - label: again
    - user
    - call: fs_write
      args: { path: notes.txt, content: _user_input, append: true }
    - call: fs_read
      args: { path: notes.txt }
    - bot: "\${fs_read.text}"
    - user
    - bot: Noted.
    - next: again
`;
let notesBot;

/** The keys that hold something. */
async function keysIn(store, key) {
  const below = await Promise.all((await store.list(key)).map((name) => keysIn(store, join(key, name))));
  if (below.length > 0) return below.flat();
  const bytes = await store.load(key).catch(() => undefined);
  // The tests' S3 server has real folders, and serves an empty one as an empty object.
  return bytes && (bytes.length > 0 || !store.location.startsWith("s3:")) ? [key] : [];
}

export function instancesContract(place) {
  test("a conversation and its files follow its user, until it is erased", async (context) => {
    slow(context);
    const { dir, path } = project(context, { "agents.yml": NOTES });
    const { chatbots, diagnostics } = check([{ path: path("agents.yml"), root: dir }], disk);
    expect(diagnostics.filter(({ severity }) => severity === "error")).toEqual([]);
    const { chatbot, bundle } = await (notesBot ??= loadProgram(chatbots[0]));
    const { open } = await place(context);
    const stores = [await open(), await open()];
    const options = { folder: "bot", program: "test", env: {}, model: scriptedModel({ "*": "{}" }) };
    const [a, b] = await Promise.all(
      stores.map((store) => Chat.open(chatbot, bundle, { ...options, store })),
    );
    context.onTestFinished(() => Promise.all([a.close(), b.close()]).then(() => {}));
    const note = async (chat, text, sender = "Ann") => {
      const { replies } = await chat.send(sender, text);
      await chat.send(sender, "A turn with no tool call");
      return replies;
    };
    await a.send("Ann", "/init");
    expect([await note(a, "a"), await note(b, "b"), await note(a, "c")]).toEqual([["a"], ["ab"], ["abc"]]);

    // Its timer has yet to fire.
    expect(await eraseIdleConversations(stores[1], "bot", Infinity)).toEqual([]);
    const erase = () => eraseConversation("notes", "Ann", { store: stores[1], folder: "bot" });
    const lease = await a.storeOf("Ann").lease();
    await expect(erase()).rejects.toThrow("in the middle of a turn");
    await lease.release();
    expect([await erase(), await erase()]).toEqual([true, false]);
    expect(await keysIn(stores[0], "bot")).toEqual([]);
    expect(stores.flatMap(({ localFolder }) => readdirSync(join(localFolder, "bot/conversations")))).toEqual(
      [],
    );
    await a.send("Ann", "/init");
    expect(await note(a, "d")).toEqual(["d"]);
  });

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
