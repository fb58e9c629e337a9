/** What every implementation must do. `open` returns an empty store. */

import { join } from "node:path";
import { expect, test } from "vitest";
import { within } from "../../../runtime/storage/store.js";

const LOG = join("run/journal.jsonl");
const text = async (store, key) => (await store.load(key))?.toString();
const line = (content) => Buffer.from(`${content}\n`);

async function append(log, ...lines) {
  for (const each of lines) log.append(line(each));
  await log.flush();
}

export function blobContract(open) {
  test("a blob holds any bytes, and only one of several writers creates it", async (context) => {
    const store = await open(context);
    expect(await store.load("größe #1/none")).toBeUndefined();
    const contents = [0, 1, 2, 3].map((number) => Buffer.of(0, 255, 10, number));
    const created = await Promise.all(contents.map((bytes) => store.create("größe #1/a", bytes)));
    expect(created.filter(Boolean)).toHaveLength(1);
    expect(await store.load("größe #1/a")).toEqual(contents[created.indexOf(true)]);
    expect(await within(store, "größe #1").create("a", "late")).toBe(false);
    expect(await store.load("größe #1/a/below")).toBeUndefined();
    expect(await store.create("empty", "")).toBe(true);
    expect(await text(store, "empty")).toBe("");
  });
}

export function storeContract(open) {
  blobContract(open);

  test("a value is replaced whole, and has a size and a time", async (context) => {
    const store = await open(context);
    expect(await store.stat("a")).toBeUndefined();
    const values = ["é".repeat(50_000), "b"];
    await Promise.all(values.map((value) => store.put("a", value)));
    expect(values).toContain(await text(store, "a"));
    await store.put("a", "é");
    expect(await store.stat("a")).toEqual({ size: 2, modifiedAt: expect.closeTo(Date.now(), -5) });
  });

  test("a listing has the names one level down, and a removal takes all levels", async (context) => {
    const store = await open(context);
    for (const key of ["runs/b/1", "runs/b/2/x", "runs/bb", "runs/a", "runs.old/c"])
      await store.put(join(key), "");
    expect(await store.list("runs")).toEqual(["a", "b", "bb"]);
    for (const key of ["runs/b", "runs/a", "runs/none"]) await store.remove(join(key));
    expect(await store.list("runs")).toEqual(["bb"]);
    expect(await store.list(join("runs/b"))).toEqual([]);
    expect(await store.load(join("runs/b/2/x"))).toBeUndefined();
  });

  test("a name stays text, however it sorts", async (context) => {
    const store = await open(context);
    const names = ["%", "a", "a b+c&d=e", "a'; --", "a.b", "a0", "a_", "größe", "日本😀"];
    for (const name of names) await store.put(join("all", name, "value"), name);
    expect(await store.list("all")).toEqual(names.toSorted());
    for (const name of ["%", "a"]) await store.remove(join("all", name));
    const left = await store.list("all");
    expect(await Promise.all(left.map((name) => text(store, join("all", name, "value"))))).toEqual(
      names.slice(2),
    );
  });

  test("a log keeps its lines in order", async (context) => {
    const store = await open(context);
    await store.put(LOG, "a\n");
    const log = await store.openLog(LOG, 2);
    await Promise.all([append(log, "b", "c"), append(log, "d")]);
    expect(await text(store, LOG)).toBe("a\nb\nc\nd\n");
    expect((await store.stat(LOG)).size).toBe(8);
    await log.close();
  });

  test("a log may start empty, is created once, and is replaced and removed whole", async (context) => {
    const store = await open(context);
    expect([await store.create(LOG, ""), await store.create(LOG, "late\n")]).toEqual([true, false]);
    const log = await store.openLog(LOG, 0);
    const lines = Array.from({ length: 12 }, (_, number) => `é ${number}`);
    for (const each of lines) await append(log, each);
    await log.close();
    expect(await text(store, LOG)).toBe(`${lines.join("\n")}\n`);
    await store.put(LOG, "new\n");
    expect([await text(store, LOG), (await store.stat(LOG)).size]).toEqual(["new\n", 4]);
    await store.remove(LOG);
    expect([await store.load(LOG), await store.stat(LOG)]).toEqual([undefined, undefined]);
  });

  test("a writer that has missed another's line cannot append", async (context) => {
    const store = await open(context);
    await store.put(LOG, "a\n");
    const [first, second] = [await store.openLog(LOG, 2), await store.openLog(LOG, 2)];
    await append(first, "b");
    await expect(append(second, "c")).rejects.toThrow("another process");
    await expect(store.openLog(LOG, 2).then((late) => append(late, "d"))).rejects.toThrow("another process");
    await append(first, "e");
    expect(await text(store, LOG)).toBe("a\nb\ne\n");
    const ends = await Promise.all([1, 2, 5, 6, 9].map((from) => store.load(LOG, from)));
    expect(ends.map(String)).toEqual(["\nb\ne\n", "b\ne\n", "\n", "", ""]);
    await Promise.all([first.close(), second.close()]);
  });

  test("a lease has one holder at a time, and covers one key", async (context) => {
    const store = await open(context);
    expect(await store.isLeased("run")).toBe(false);
    const leases = (await Promise.all([1, 2, 3].map(() => store.lease("run")))).filter(Boolean);
    expect(leases).toHaveLength(1);
    const inner = await store.lease(join("run/turn"));
    expect(await store.isLeased("run")).toBe(true);
    await leases[0].release();
    expect([await store.isLeased("run"), await store.isLeased(join("run/turn"))]).toEqual([false, true]);
    await (await store.lease("run")).release();
    await inner.release();
  });
}
