// The esbuild plugins. They change how modules and globals are resolved, and replace no library's code.

import { readFile } from "node:fs/promises";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { transform } from "esbuild";
import { withEmptySpreads } from "./object-spread.mjs";
import { ROOT } from "./settings.mjs";

/** The hosts share the one copy of the core that emitted code imports. */
export const sharedCore = {
  name: "shared-core",
  setup: (build) =>
    build.onResolve({ filter: /\/core\/index\.js$/ }, ({ importer }) =>
      !importer.startsWith(join(ROOT, "node_modules"))
        ? { path: "spexc/runtime", external: true }
        : undefined,
    ),
};

/**
 * An `import` of a built-in module loads it at the start even for code that is never run, and calls all its getters,
 * which for `node:http` loads the whole of `fetch`. Asking for each when its user loads saves a third of a short run.
 */
export const builtinsOnDemand = {
  name: "builtins-on-demand",
  setup(build) {
    // An `import()` waits already, and through this wrapper it would lose its named exports.
    build.onResolve({ filter: /^(node:)?[a-z_\d/]+$/ }, ({ path, kind, importer }) => {
      if (!isBuiltin(path) || kind === "dynamic-import") return undefined;
      const namespace = importer.startsWith(join(ROOT, "runtime")) ? "inherited" : "builtin";
      return { path: path.replace(/^(node:)?/, "node:"), namespace };
    });
    build.onLoad({ filter: /^/, namespace: "builtin" }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule("${path}");`,
    }));
    // esbuild copies the own properties of a module for each file that imports it, and leaves inherited ones alone.
    // A library may need the module itself, as when that is a class.
    build.onLoad({ filter: /^/, namespace: "inherited" }, ({ path }) => ({
      contents: `module.exports = Object.create(process.getBuiltinModule("${path}"));`,
    }));
  },
};

/**
 * Injects a polyfill of the global `Headers` into the providers' SDKs. esbuild's own `inject` would also give it to the
 * libraries that pass headers to Node's `Request` and `Response`. An SDK also tests each body against the global
 * `ReadableStream`, if there is one, which would load Node's web streams. Our bodies are text, so it is shown none.
 */
export const lightHeaders = {
  name: "light-headers",
  setup(build) {
    const polyfill = JSON.stringify(join(ROOT, "runtime/model/light-headers.ts"));
    build.onLoad(
      { filter: /node_modules[\\/](openai[\\/].*\.ts|@anthropic-ai[\\/].*\.mjs)$/ },
      async ({ path }) => {
        const source = `import { LightHeaders as Headers } from ${polyfill};${await readFile(path, "utf8")}`;
        const define = { "globalThis.ReadableStream": "undefined" };
        return { contents: (await transform(withEmptySpreads(source), { loader: "ts", define })).code };
      },
    );
  },
};

/** The launcher supplies ts-morph, to the one file that has to load it without waiting too. */
export const launchersRequire = {
  name: "launchers-require",
  setup(build) {
    build.onResolve({ filter: /^node:module$/ }, ({ importer, path }) =>
      ["compiler", "toolchain"].some((folder) => importer.startsWith(join(ROOT, folder)))
        ? { path, namespace: "launcher" }
        : undefined,
    );
    build.onLoad({ filter: /^/, namespace: "launcher" }, () => ({
      contents: "export const createRequire = () => require;",
    }));
  },
};

/** The launcher loads ts-morph from bytecode. */
export const launchersMorph = {
  name: "launchers-morph",
  setup(build) {
    build.onResolve({ filter: /^ts-morph$/ }, ({ path }) => ({ path, namespace: "morph" }));
    build.onLoad({ filter: /^/, namespace: "morph" }, () => ({
      contents: 'module.exports = spexcRequire("ts-morph");',
    }));
  },
};
