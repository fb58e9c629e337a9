import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { serve } from "@hono/node-server";
import { isYamlPath } from "../../../compiler/1-parse/sources.js";
import type { Env } from "../../../runtime/files/env.js";
import { UsageError } from "../../../runtime/hosts/exit.js";
import { TOKEN_VARIABLE } from "../../../runtime/hosts/server/guard.js";
import { loadEnv } from "../../../runtime/hosts/setup/environment.js";
import { openStore } from "../../../runtime/storage/open.js";
import { HOST, studioApp } from "../../studio/app.js";
import { Folder } from "../../studio/folder.js";
import type { RunsOptions } from "../../studio/runs/routes.js";
import { isFolder } from "../../system/files.js";

interface StudioFlags {
  readonly port?: number;
  readonly store?: string;
  readonly server?: string;
}

/** Serves until the process is stopped. A file stands for its folder, and is opened first. */
export default async function studioCommand(
  path: string,
  { port = 0, ...flags }: StudioFlags,
): Promise<void> {
  if (!existsSync(path)) throw new UsageError(`there is no file or folder ${path}`);
  if (!isFolder(path) && !isYamlPath(path)) throw new UsageError(`${path} is not a folder or a YAML file`);
  const [folder, first] = isFolder(path) ? [new Folder(path)] : [new Folder(dirname(path)), basename(path)];
  const token = randomBytes(24).toString("hex");
  const assets = new URL("../../studio/", import.meta.url);
  const app = studioApp({ folder, first, token, assets, ...(await runsOptionsOf(flags)) });
  const server = serve({ fetch: app.fetch, hostname: HOST, port }, (address) => {
    console.log(`http://${HOST}:${address.port}/?access_token=${token}`);
    console.error(`The studio serves ${folder.root}. Open that address, and press Ctrl-C to stop.`);
  });
  await once(server, "listening");
}

async function runsOptionsOf({ store, server }: StudioFlags): Promise<RunsOptions> {
  if (server !== undefined && !(URL.canParse(server) && /^https?:\/\/[^@]+$/.test(server)))
    throw new UsageError("--server must be an address such as http://127.0.0.1:8080");
  const env = (): Env => loadEnv("", "");
  return {
    store: store === undefined ? undefined : await openStore(store, { env: env() }),
    server: server === undefined ? undefined : { url: server, token: env()[TOKEN_VARIABLE] },
  };
}
