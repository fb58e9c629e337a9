import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { serve } from "@hono/node-server";
import { isYamlPath } from "../../../compiler/1-parse/sources.js";
import { UsageError } from "../../../runtime/hosts/exit.js";
import { HOST, studioApp } from "../../studio/app.js";
import { Folder } from "../../studio/folder.js";
import { isFolder } from "../../system/files.js";

/** Serves until the process is stopped. A file stands for its folder, and is opened first. */
export default async function studioCommand(path: string, { port = 0 }: { port?: number }): Promise<void> {
  if (!existsSync(path)) throw new UsageError(`there is no file or folder ${path}`);
  if (!isFolder(path) && !isYamlPath(path)) throw new UsageError(`${path} is not a folder or a YAML file`);
  const [folder, first] = isFolder(path) ? [new Folder(path)] : [new Folder(dirname(path)), basename(path)];
  const token = randomBytes(24).toString("hex");
  const app = studioApp({ folder, first, token, assets: new URL("../../studio/", import.meta.url) });
  const server = serve({ fetch: app.fetch, hostname: HOST, port }, (address) => {
    console.log(`http://${HOST}:${address.port}/?access_token=${token}`);
    console.error(`The studio serves ${folder.root}. Open that address, and press Ctrl-C to stop.`);
  });
  await once(server, "listening");
}
