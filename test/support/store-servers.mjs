// Real servers on loopback, for the tests and the benchmark.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { AwsClient } from "aws4fetch";
import { Client } from "pg";

const NOBODY = 65_534;

export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

/** Waits until `probe` no longer throws. */
export async function start(command, args, options, probe) {
  const child = spawn(command, args, { stdio: "ignore", ...options });
  const closed = once(child, "close");
  const stop = () => (child.kill("SIGKILL"), closed);
  for (const deadline = Date.now() + 120_000; ; await sleep(250)) {
    try {
      await probe();
      return { child, stop };
    } catch (error) {
      if (child.exitCode === null && Date.now() < deadline) continue;
      await stop();
      throw new Error(`${command} did not start`, { cause: error });
    }
  }
}

/** SeaweedFS, with one bucket and one user. */
export async function startBucket(folder) {
  const ports = await freePorts(8);
  const flags = ["master", "volume", "filer", "s3"].flatMap((part, index) => [
    `-${part}.port=${ports[index]}`,
    `-${part}.port.grpc=${ports[index + 4]}`,
  ]);
  const env = {
    AWS_ENDPOINT_URL: `http://127.0.0.1:${ports[3]}`,
    AWS_ACCESS_KEY_ID: "spexc-test",
    AWS_SECRET_ACCESS_KEY: "the-secret-of-the-bucket",
  };
  const keys = { accessKeyId: env.AWS_ACCESS_KEY_ID, secretAccessKey: env.AWS_SECRET_ACCESS_KEY };
  const client = new AwsClient({ ...keys, service: "s3", retries: 0 });
  const put = (path) =>
    client.fetch(`${env.AWS_ENDPOINT_URL}/${path}`, { method: "PUT", body: path.slice(4) });
  const server = await start(
    "weed",
    [
      ..."server -s3 -ip=127.0.0.1 -ip.bind=127.0.0.1 -s3.port.iceberg=0".split(" "),
      ..."-master.volumeSizeLimitMB=64 -volume.max=32 -master.telemetry=false".split(" "),
      `-dir=${folder}`,
      ...flags,
    ],
    { cwd: folder, env: { PATH: process.env.PATH, ...env } },
    async () => {
      await put("runs");
      const { status } = await put("runs/ready");
      if (status !== 200) throw new Error(`the store answered ${status}`);
    },
  );
  return { location: "s3://runs/spexc", env, ...server };
}

/** `database()` makes an empty database, and gives its address. */
export async function startPostgres() {
  const [port] = await freePorts(1);
  const folder = mkdtempSync(join(tmpdir(), "spexc-postgres-"));
  // PostgreSQL refuses to run as root.
  const options = { cwd: folder, ...(process.getuid?.() === 0 && { uid: NOBODY, gid: NOBODY }) };
  if (options.uid) chownSync(folder, NOBODY, NOBODY);
  const password = "the-secret-of-the-database";
  writeFileSync(join(folder, "password"), password, { mode: 0o644 });
  const setup = "-D data -U spexc -A password --pwfile password -E UTF8 --no-locale --no-sync";
  await promisify(execFile)("initdb", setup.split(" "), options);
  const addressOf = (database) => `postgres://spexc:${password}@127.0.0.1:${port}/${database}`;
  const query = async (text, address = addressOf("postgres")) => {
    const client = new Client(address);
    await client.connect();
    return (await client.query(text).finally(() => client.end())).rows;
  };
  const flags = `-D data -F -h 127.0.0.1 -p ${port} -c unix_socket_directories=`;
  const { child } = await start("postgres", flags.split(" "), options, () => query("select"));
  let count = 0;
  return {
    password,
    query,
    async database() {
      const name = `store${(count += 1)}`;
      await query(`create database ${name}`);
      return addressOf(name);
    },
    async stop() {
      // Unlike SIGKILL, this ends its other processes too, and frees their shared memory.
      if (child.kill("SIGQUIT")) await once(child, "close");
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
