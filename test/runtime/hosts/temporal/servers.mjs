// Real servers on loopback, for the tests and the benchmark.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { AwsClient } from "aws4fetch";

/** Lets spexc find the SDK that .ci/install/temporal.sh installs. */
export const SDK_ENV = { NODE_PATH: join(import.meta.dirname, "sdk/node_modules") };

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

/** Waits until `probe` no longer throws. */
async function start(command, args, options, probe) {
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

/** `settings` are the server's dynamic configuration. */
export async function startTemporal(settings = {}) {
  const [port] = await freePorts(1);
  const address = `127.0.0.1:${port}`;
  const cli = async (...args) => {
    const options = { maxBuffer: 2 ** 28 };
    return (await promisify(execFile)("temporal", [...args, "--address", address], options)).stdout;
  };
  const server = await start(
    "temporal",
    [
      ..."server start-dev --headless --ip 127.0.0.1 --port".split(" "),
      `${port}`,
      ...Object.entries(settings).flatMap(([name, value]) => ["--dynamic-config-value", `${name}=${value}`]),
    ],
    {},
    () => cli("operator", "namespace", "describe", "--namespace", "default"),
  );
  const json = async (...args) => JSON.parse(await cli(...args, "--output", "json"));
  const count = async (query) => Number((await json("workflow", "count", "--query", query)).count ?? 0);
  return { address, cli, json, count, ...server };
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
