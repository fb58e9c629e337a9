import { once } from "node:events";
import { cpSync } from "node:fs";
import { createServer } from "node:http";
import { expect, test } from "vitest";
import { readRun } from "../../../runtime/journal/reader.js";
import { openStore } from "../../../runtime/storage/open.js";
import { application } from "../../support/applications.js";
import { project } from "../../support/project.js";
import { OLD_RUN, OLD_STORE } from "./remote.js";

test("a folder that spexc 0.1.0 wrote for Temporal opens whole, in several processes at once", async (context) => {
  const { dir } = project(context);
  cpSync(OLD_STORE, dir, { recursive: true });
  const [store] = await Promise.all([openStore(dir), openStore(dir)]);
  expect((await readRun(store, OLD_RUN)).end).toMatchObject({ status: "paused" });
  await store.remove(`${OLD_RUN}/journal.jsonl`);
  expect(await (await openStore(dir)).stat(`${OLD_RUN}/journal.jsonl`)).toBeUndefined();
});

test("a large result is found under the journal's size, where spexc 0.1.0 kept it", async (context) => {
  const result = "long ".repeat(100).trim();
  const app = await application(context, [{ return: result }]);
  const store = await openStore(app.path("store"));
  await app.start({}, { store, runDir: "run" });
  const { size } = await store.stat("run/journal.jsonl");
  await store.put(`run/results/${size}`, await store.load("run/result.json"));
  await store.remove("run/result.json");
  expect((await readRun(store, "run")).end).toMatchObject({ result });
});

test.for([
  "",
  "mysql://me:hidden@db/x",
  "jdbc:postgresql://db?password=hidden",
  "host=db password=hidden",
  "postgres:/db",
])("%j is no store, and is not shown", async (location) => {
  await expect(openStore(location)).rejects.toThrow(/^the store must be a folder, postgres:\S+ or s3:\S+$/);
});

test("a bucket that would let two writers through, or is wrongly named, is refused", async (context) => {
  const server = createServer((request, response) => request.resume().on("end", () => response.end()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.onTestFinished(() => void server.close().closeAllConnections());
  const endpoint = { AWS_ENDPOINT_URL: `http://127.0.0.1:${(server.address() as { port: number }).port}` };
  const env = { ...endpoint, AWS_ACCESS_KEY_ID: "id", AWS_SECRET_ACCESS_KEY: "secret" };
  await expect(openStore("s3://runs", { env })).rejects.toThrow("ignores If-None-Match");
  await expect(openStore("s3://", { env })).rejects.toThrow("names no bucket");
  await expect(openStore("s3://id:hid/den@runs", { env })).rejects.toThrow("takes no keys");
  await expect(openStore("s3://runs", { env: endpoint })).rejects.toThrow("AWS_ACCESS_KEY_ID");
});
