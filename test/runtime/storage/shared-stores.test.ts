/** Every test that needs a PostgreSQL or S3 server is in this file, so that each server starts once. */

import { describe } from "vitest";
import { sharedStores } from "../../support/stores.js";
import { storeContract } from "./contract.js";
import { instancesContract } from "./instances.js";
import { processTests } from "./processes.js";
import { bucketTests, postgresTests, remoteContract } from "./remote.js";

const emptyStore = sharedStores();

describe.for(["folder", "postgres", "s3"])("in %s", (kind) => {
  const place = (context) => emptyStore(kind, context);
  storeContract(async (context) => await (await place(context)).open());
  instancesContract(place);
  if (kind !== "folder") remoteContract(place);
  if (kind === "postgres") postgresTests(place);
  if (kind === "postgres") processTests(place);
  if (kind === "s3") bucketTests(place);
});
