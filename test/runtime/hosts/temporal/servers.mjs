// Real servers on loopback, for the tests and the benchmark.

import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { freePorts, start } from "../../../support/store-servers.mjs";

/** Lets spexc find the SDK that .ci/install/temporal.sh installs. */
export const SDK_ENV = { NODE_PATH: join(import.meta.dirname, "sdk/node_modules") };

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
