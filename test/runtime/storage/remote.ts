/** Stores across a network, whose connections fail. `place` gives an empty one. */

import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { AwsClient } from "aws4fetch";
import { expect, test } from "vitest";
import { readRun } from "../../../runtime/journal/reader.js";
import { openStore } from "../../../runtime/storage/open.js";
import { until } from "../../support/waiting.js";

export const OLD_STORE = join(import.meta.dirname, "../../fixtures/temporal-format-1/store");
export const OLD_RUN = "note_20270102-034557-643944c";

/** An instance whose connections go through a relay, which can stop answering, or lose the reply to one request. */
async function relayed(context, { location, env }, options = {}) {
  const { port } = new URL(env.AWS_ENDPOINT_URL ?? location);
  const relay = { isFrozen: false, losesReplyTo: undefined, lost: 0 };
  const sockets = [];
  const server = createServer((client) => {
    const upstream = connect(Number(port), "127.0.0.1");
    let isLost = false;
    sockets.push(client, upstream);
    for (const socket of [client, upstream]) socket.on("error", () => {});
    client.on("data", (bytes) => {
      if (relay.losesReplyTo && bytes.includes(relay.losesReplyTo))
        [isLost, relay.losesReplyTo] = [true, undefined];
      if (!relay.isFrozen) upstream.write(bytes);
    });
    upstream.on("data", (bytes) => {
      if (!isLost) return void client.write(bytes);
      relay.lost += 1;
      client.destroy();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.onTestFinished(() => (server.close(), sockets.forEach((socket) => socket.destroy())));
  const moved = (text) => text?.replace(`:${port}`, `:${(server.address() as { port: number }).port}`);
  const own = { ...env, AWS_ENDPOINT_URL: moved(env.AWS_ENDPOINT_URL) };
  return Object.assign(relay, { store: await openStore(moved(location), { env: own, ...options }) });
}

export function remoteContract(place) {
  test("a lease lasts while its holder renews it, and then passes on", async (context) => {
    const shared = await place(context);
    const [relay, other] = [
      await relayed(context, shared, { leaseSeconds: 2 }),
      await shared.open({ leaseSeconds: 2 }),
    ];
    const kept = await other.lease("kept");
    await relay.store.lease("run");
    expect(await other.lease("run")).toBeUndefined();
    relay.isFrozen = true;
    await until(async () => !(await other.isLeased("run")));
    const taken = await Promise.all([other.lease("run"), other.lease("run")]);
    expect(taken.filter(Boolean)).toHaveLength(1);
    // It is older than the one that has expired.
    expect(await other.isLeased("kept")).toBe(true);
    for (const lease of [kept, ...taken]) await lease?.release();
  });

  test("a write whose reply is lost is made once, and is known as the writer's own", async (context) => {
    const relay = await relayed(context, await place(context));
    const { store } = relay;
    relay.losesReplyTo = "first line";
    expect(await store.create("a.jsonl", "first line\n")).toBe(true);
    const log = await store.openLog("a.jsonl", 11);
    relay.losesReplyTo = "second line";
    log.append(Buffer.from("second line\n"));
    await log.flush();
    expect([String(await store.load("a.jsonl")), relay.lost]).toEqual(["first line\nsecond line\n", 2]);
  });

  test("a key cannot leave the store", async (context) => {
    const store = await (await place(context)).open();
    await expect(store.put("../other", "")).rejects.toThrow("is outside the store");
  });
}

export function postgresTests(place) {
  test("instances that start at once make the tables once", async (context) => {
    const { open } = await place(context);
    const stores = await Promise.all(Array.from({ length: 6 }, () => open()));
    expect((await Promise.all(stores.map((store) => store.create("a", "")))).filter(Boolean)).toHaveLength(1);
  });

  test("thousands of leases share a few connections, and outlast them", async (context) => {
    const { open, server, location } = await place(context);
    const store = await open();
    const leases = await Promise.all(Array.from({ length: 2000 }, (_, run) => store.lease(`run${run}`)));
    expect(leases.filter(Boolean)).toHaveLength(2000);
    const others = "from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()";
    const ended = await server.query(`select pg_terminate_backend(pid) ${others}`, location);
    expect(ended.length).toBeLessThan(10);
    expect([await store.isLeased("run7"), await store.lease("run7")]).toEqual([true, undefined]);
    await Promise.all(leases.map((lease) => lease.release()));
    expect(await store.isLeased("run7")).toBe(false);
  });

  test("the password may come from PGPASSWORD, and no error shows it", async (context) => {
    const { location, server } = await place(context);
    const bare = location.replace(`:${server.password}`, "");
    expect((await openStore(bare, { env: { PGPASSWORD: server.password } })).location).toBe(bare);
    const errorOf = (address) => openStore(address, { env: {} }).catch(({ message }) => message);
    const refused = `cannot use the store ${bare}: password authentication failed for user "spexc"`;
    expect(await errorOf(location.replace(server.password, "wrong"))).toBe(refused);
    expect(await errorOf(`${bare}?password=wrong`)).toBe(refused);
    expect(await errorOf(`${location}x`)).toMatch(
      /^cannot use the store postgres:\/\/spexc@.*does not exist$/,
    );
    for (const password of ["hid/den", "1/hidden", "1#hidden", "1?hidden", "1?hid=den"])
      expect(await errorOf(location.replace(server.password, password))).toMatch(
        /^the store's .* is not valid/,
      );
  });
}

export function bucketTests(place) {
  test("a bucket that spexc 0.1.0 wrote opens whole", async (context) => {
    const { location, env, open } = await place(context);
    const keys = { accessKeyId: env.AWS_ACCESS_KEY_ID, secretAccessKey: env.AWS_SECRET_ACCESS_KEY };
    const client = new AwsClient({ ...keys, service: "s3" });
    for (const entry of readdirSync(OLD_STORE, { recursive: true, withFileTypes: true })) {
      const path = join(entry.parentPath, entry.name);
      const url = location.replace("s3:/", env.AWS_ENDPOINT_URL) + path.slice(OLD_STORE.length);
      if (entry.isFile()) await client.fetch(url, { method: "PUT", body: readFileSync(path) });
    }
    expect((await readRun(await open(), OLD_RUN)).end).toMatchObject({ status: "paused" });
  });

  test("a listing has more names than one page", async (context) => {
    const store = await (await place(context)).open();
    await Promise.all(Array.from({ length: 1010 }, (_, name) => store.put(`many/${name}`, "")));
    expect(await store.list("many")).toHaveLength(1010);
  });

  test("a wrong key is refused", async (context) => {
    const { open, env } = await place(context);
    await expect(open({ env: { ...env, AWS_SECRET_ACCESS_KEY: "wrong" } })).rejects.toThrow("answered 403");
  });
}
