import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { openStore } from "../../runtime/storage/open.js";
import { needs } from "./processes.js";
import { project } from "./project.js";
import { startBucket, startPostgres } from "./store-servers.mjs";

/** Empty stores of each kind, for one test file. A server starts when a test first needs it. */
export function sharedStores() {
  let postgres, bucket, folder;
  let count = 0;
  afterAll(async () => {
    await Promise.all([postgres, bucket].map(async (server) => await (await server)?.stop()));
    if (folder) rmSync(folder, { recursive: true });
  });
  const places = {
    folder: async (context) => ({ location: project(context).path("store"), env: {} }),
    async postgres(context) {
      needs(context, "postgres");
      const server = await (postgres ??= startPostgres());
      return { location: await server.database(), env: {}, server };
    },
    async s3(context) {
      needs(context, "weed");
      folder ??= mkdtempSync(join(tmpdir(), "spexc-bucket-"));
      const { location, env } = await (bucket ??= startBucket(folder));
      return { location: `${location}/${(count += 1)}`, env };
    },
  };
  /** Each call of `open` is another instance, with a disk of its own. */
  return async (kind, context) => {
    const place = await places[kind](context);
    const open = (options = {}) =>
      openStore(place.location, { env: place.env, localFolder: project(context).dir, ...options });
    return { ...place, open };
  };
}
