import { join, resolve } from "node:path";
import type { Env } from "../files/env.js";
import { UsageError } from "../files/usage-error.js";
import { joinChunkedJournals } from "./folder-upgrade.js";
import { SharedFolderStore } from "./shared-folder.js";
import type { Store } from "./store.js";

export interface StoreOptions {
  /** Has the `AWS_*` variables and the proxy settings. `process.env`, if absent. */
  readonly env?: Env;
  /** Where this machine keeps the workspaces of the store's runs. `.spexc/local`, if absent. */
  readonly localFolder?: string;
  /** How long the leases of a dead process last, in PostgreSQL and S3. 20, if absent. */
  readonly leaseSeconds?: number;
}

/** Opens a folder, `postgres://USER@HOST/DATABASE` or `s3://BUCKET/PREFIX`, and checks that it can be used. */
export async function openStore(location: string, options: StoreOptions = {}): Promise<Store> {
  const { env = process.env, leaseSeconds = 20 } = options;
  const localFolder = resolve(options.localFolder ?? join(".spexc", "local"));
  // One letter is a drive of Windows.
  const scheme = /^\s*([a-z][\w+.:-]+):\/\//i.exec(location)?.[1]?.toLowerCase();
  const settings = { env, localFolder, leaseSeconds };
  if (scheme === "s3") return await (await import("./s3/index.js")).openS3(location.trim(), settings);
  if (scheme === "postgres" || scheme === "postgresql")
    return await (await import("./postgres/index.js")).openPostgres(location.trim(), settings);
  // The location may hold a password, so it is not shown.
  if (scheme || !location.trim() || /\bpassword=|^postgres(ql)?:|^s3:/i.test(location))
    throw new UsageError("the store must be a folder, postgres://USER@HOST/DATABASE or s3://BUCKET/PREFIX");
  const store = new SharedFolderStore(resolve(location), localFolder);
  await joinChunkedJournals(store);
  return store;
}
