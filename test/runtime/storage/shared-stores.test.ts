import { describe } from "vitest";
import { sharedStores } from "../../support/stores.js";
import { storeContract } from "./contract.js";

const emptyStore = sharedStores();

describe.for(["postgres", "s3"])("in %s", (kind) => {
  storeContract(async (context) => await (await emptyStore(kind, context)).open());
});
