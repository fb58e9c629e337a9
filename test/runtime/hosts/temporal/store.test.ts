import { appendFileSync, mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { Mirror } from "../../../../runtime/hosts/temporal/store/mirror.js";
import { openStore } from "../../../../runtime/hosts/temporal/store/open.js";
import { Payloads } from "../../../../runtime/hosts/temporal/store/payloads.js";
import { Secrets } from "../../../../runtime/journal/secrets.js";
import { needs } from "../../../support/processes.js";
import { project } from "../../../support/project.js";
import { blobContract } from "../../storage/contract.js";
import { startBucket } from "../../../support/store-servers.mjs";

const STORES = {
  folder: (_context, folder) => openStore(folder.path("store"), {}),
  async bucket(context, folder) {
    needs(context, "weed");
    const { location, env, stop } = await startBucket(folder.dir);
    context.onTestFinished(stop);
    await expect(openStore(location, { ...env, AWS_SECRET_ACCESS_KEY: "wrong" })).rejects.toThrow("403");
    return await openStore(location, env);
  },
};

describe("a bucket", () => {
  blobContract((context) => STORES.bucket(context, project(context)));
});

test.for(Object.keys(STORES))(
  "in a %s, of several writers of one journal just one continues",
  async (kind, context) => {
    const folder = project(context);
    const store = await STORES[kind](context, folder);
    const copy = (name) => {
      mkdirSync(folder.path(name));
      const journal = `${name}/journal.jsonl`;
      const add = (text) => appendFileSync(folder.path(journal), text);
      return Object.assign(new Mirror(store, folder.path(name)), { add, read: () => folder.read(journal) });
    };
    const first = copy("first");
    const lines = Array.from({ length: 40 }, (_, number) => `é ${number}\n`);
    for (const line of [...lines, "torn"]) {
      first.add(line);
      await first.push();
    }

    const rivals = ["a", "b", "c", "d"].map(copy);
    for (const [number, rival] of rivals.entries()) {
      await rival.pull();
      rival.add(`rival ${number}\n`);
    }
    const pushed = await Promise.allSettled(rivals.map((rival) => rival.push()));
    const winners = pushed.flatMap(({ status }, number) =>
      status === "fulfilled" ? `rival ${number}\n` : [],
    );
    expect(winners).toHaveLength(1);
    const last = copy("last");
    await last.pull();
    expect(last.read()).toBe([...lines, ...winners].join(""));
    await expect(first.pull()).rejects.toThrow("has continued both");
  },
);

test("a store that would let two writers through, or is wrongly named, is refused", async (context) => {
  const server = createServer((request, response) => request.resume().on("end", () => response.end()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.onTestFinished(() => void server.close().closeAllConnections());
  const env = {
    AWS_ENDPOINT_URL: `http://127.0.0.1:${(server.address() as { port: number }).port}`,
    AWS_ACCESS_KEY_ID: "id",
    AWS_SECRET_ACCESS_KEY: "secret",
  };
  await expect(openStore("s3://runs", env)).rejects.toThrow("ignores If-None-Match");
  await expect(openStore("s3://", env)).rejects.toThrow("names no bucket");
  await expect(openStore("s3://runs", { AWS_ENDPOINT_URL: env.AWS_ENDPOINT_URL })).rejects.toThrow(
    "AWS_ACCESS_KEY_ID",
  );
  await expect(openStore("gs://runs", env)).rejects.toThrow("must be a folder or s3://");
});

test("a worker that lacks a key does not send its name in its place", async (context) => {
  const store = await openStore(project(context).dir, {});
  const payloads = (env) => new Payloads(store, new Secrets(env));
  const content = ["the-first-key", "\\u0024{OTHER_API_KEY}"];
  const marked = payloads({ SOME_API_KEY: "the-first-key" }).withoutKeys(content);
  expect(payloads({ SOME_API_KEY: "its-own-key" }).withKeys(marked)).toEqual(content.with(0, "its-own-key"));
  expect(() => payloads({}).withKeys(marked)).toThrow("SOME_API_KEY, which is not set");
});
