import { appendFileSync, closeSync, openSync, readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { FolderStore } from "../../../runtime/storage/folder.js";
import { SharedFolderStore } from "../../../runtime/storage/shared-folder.js";
import { memoryStore } from "../../support/memory-store.js";
import { project } from "../../support/project.js";
import { storeContract } from "./contract.js";

describe("in memory", () => {
  storeContract(memoryStore);
});

describe.for([FolderStore, SharedFolderStore])("in a $name", (Folder) => {
  const open = (context) => new Folder(project(context).path("store"));
  storeContract(open);

  test("a leased folder that is removed keeps no new folder leased", async (context) => {
    const store = open(context);
    const lease = await store.lease("old");
    context.onTestFinished(() => lease.release());
    await store.remove("old");
    await store.put("new/file", "");
    expect(await store.isLeased("new")).toBe(false);
  });

  test("a log continues in place of an incomplete line", async (context) => {
    const store = open(context);
    await store.put("log.jsonl", "a\ntorn");
    const log = await store.openLog("log.jsonl", 2);
    log.append(Buffer.from("b\n"));
    await log.close();
    expect(String(await store.load("log.jsonl"))).toBe("a\nb\n");
  });

  test("a write in progress is not listed", async (context) => {
    const store = open(context);
    const writing = store.put("a", "");
    expect(await store.list("")).toEqual([]);
    await writing;
    expect(await store.list("")).toEqual(["a"]);
  });
});

describe("between machines that share a folder", () => {
  async function logIn(context) {
    const { dir, path, read } = project(context, { "log.jsonl": "a\n" });
    const write = async (size, text) => {
      const log = await new SharedFolderStore(dir).openLog("log.jsonl", size);
      log.append(Buffer.from(text));
      return log;
    };
    return { dir, file: path("log.jsonl"), text: () => read("log.jsonl"), write };
  }

  test("the line of a writer that was suspended before its write reaches no reader", async (context) => {
    const { file, text, write } = await logIn(context);
    const first = await write(2, "b\n");
    await first.flush();
    const suspended = openSync(file, "a");
    await (await write(4, "new\n")).close();
    appendFileSync(suspended, "stale\n");
    closeSync(suspended);
    await first.close();
    expect(text()).toBe("a\nb\nnew\n");
  });

  test("a log that its last writer has closed is not copied", async (context) => {
    const { file, text, write } = await logIn(context);
    const reader = openSync(file, "r");
    context.onTestFinished(() => closeSync(reader));
    for (const size of [2, 4]) await (await write(size, "b\n")).close();
    expect([text(), readFileSync(reader, "utf8")]).toEqual(["a\nb\nb\n", "a\nb\nb\n"]);
  });

  test("a writer cannot flush once another has taken over, however their writes overlap", async (context) => {
    const { dir, text, write } = await logIn(context);
    const first = await write(2, "b\n");
    await first.flush();
    const second = await write(4, "c\n");
    await expect(write(4, "d\n")).rejects.toThrow("another process");
    first.append(Buffer.from("e\n"));
    const flushes = await Promise.allSettled([second, first].map((log) => log.flush()));
    expect(flushes.map(({ status }) => status)).toEqual(["fulfilled", "rejected"]);
    await Promise.all([second, first].map((log) => log.close()));
    expect([text(), readdirSync(dir)]).toEqual(["a\nb\nc\n", ["log.jsonl"]]);
  });
});
