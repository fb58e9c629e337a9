import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { orUndefined } from "../files/or-undefined.js";
import { programsOn } from "../sandbox/children.js";

/** Loads a family from spexc's package: the one that runs this bundle, the one beside it, or the one on the PATH. */
export function installed<Module>(family: string): () => Promise<Module> {
  return async () => {
    const { SPEXC_BIN, PATH } = process.env;
    const onPath = programsOn(PATH, "spexc").map((bin) => realpathSync(bin));
    const path = [SPEXC_BIN, import.meta.url, ...onPath]
      .map((from) => from && orUndefined(() => createRequire(from).resolve(`spexc/runtime/tools/${family}`)))
      .find(Boolean);
    if (!path) throw new Error("the spexc package is not installed here (install it, or use `spexc run`)");
    return import(pathToFileURL(path).href);
  };
}
