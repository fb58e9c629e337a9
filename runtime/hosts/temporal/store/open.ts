import { resolve } from "node:path";
import type { Env } from "../../../files/env.js";
import { FolderStore } from "../../../storage/folder.js";
import { UsageError } from "../../exit.js";
import { s3Store } from "./s3.js";
import type { BlobStore } from "../../../storage/store.js";

const DEFAULT_STORE = ".spexc/store";

/** Opens the store that `--store` or `SPEXC_STORE` names, and checks that its writes are conditional. */
export async function openStore(given: string | undefined, env: Env): Promise<BlobStore> {
  const location = given || env["SPEXC_STORE"] || DEFAULT_STORE;
  const isBucket = location.startsWith("s3://");
  if (!isBucket && /^\w\w+:\/\//.test(location))
    throw new UsageError(`the store must be a folder or s3://BUCKET/PREFIX, but it is ${location}`);
  const store = isBucket ? s3Store(location, env) : new FolderStore(resolve(location));
  const probe = (): Promise<boolean> => store.create("spexc-store", "1\n");
  if ((await probe()) && (await probe()))
    throw new Error(
      `the store ${location} ignores If-None-Match, so it could not keep two workers from writing one journal`,
    );
  return store;
}
