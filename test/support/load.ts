import { posix } from "node:path";
import { compileFunction } from "node:vm";
import { transformSync } from "esbuild";
import * as runtime from "../../runtime/core/index.js";

/** Loads emitted modules, given by their paths, into this process. The first is the entry. */
export function loadWorkflow(modules: Record<string, string>): runtime.Workflow {
  const loaded = new Map();
  const load = (path) => {
    if (!loaded.has(path)) {
      const module = { exports: {} };
      loaded.set(path, module);
      const require = (name) =>
        name === "spexc/runtime"
          ? runtime
          : load(posix.join(posix.dirname(path), name.replace(/\.js$/, ".ts")));
      compileFunction(transformSync(modules[path], { loader: "ts", format: "cjs" }).code, [
        "module",
        "require",
      ])(module, require);
    }
    return loaded.get(path).exports;
  };

  return Object.values<runtime.Workflow>(load(Object.keys(modules)[0]))[0];
}
