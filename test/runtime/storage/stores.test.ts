import { describe, expect, test } from "vitest";
import { FolderStore } from "../../../runtime/storage/folder.js";
import { memoryStore } from "../../support/memory-store.js";
import { project } from "../../support/project.js";
import { storeContract } from "./contract.js";

describe("in memory", () => {
  storeContract(memoryStore);
});

describe("in a folder", () => {
  const open = (context) => new FolderStore(project(context).path("store"));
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
