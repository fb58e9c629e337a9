// The esbuild plugins. Each puts something else in the place of a module.

import { isBuiltin } from "node:module";
import { join } from "node:path";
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

const emptyModule = () => ({ contents: "module.exports = {};" });

/** dockerode loads SSH, gRPC and image building at once. The sandbox uses none of them, and they would treble a bundle. */
export const leanDockerode = {
  name: "lean-dockerode",
  setup(build) {
    const unused = /^(\.\/(ssh|session|buildkit)|tar-fs|@balena\/dockerignore)$/;
    build.onResolve({ filter: unused }, ({ importer, path }) =>
      /docker(ode|-modem)/.test(importer) ? { path, namespace: "unused" } : undefined,
    );
    build.onLoad({ filter: /^/, namespace: "unused" }, emptyModule);
  },
};

/** Under `DEBUG=*`, the proxy agents would print whole requests through this library, keys and all. */
export const silentDebug = {
  name: "silent-debug",
  setup(build) {
    build.onResolve({ filter: /^debug$/ }, ({ path }) => ({ path, namespace: "silent" }));
    build.onLoad({ filter: /^/, namespace: "silent" }, () => ({
      contents: "module.exports = () => () => {};",
    }));
  },
};

/**
 * An `import` of a built-in module loads it at the start even for code that is never run, and calls all its getters,
 * which for `node:http` loads the whole of `fetch`. Asking for each when its user loads saves a third of a short run.
 */
export const builtinsOnDemand = {
  name: "builtins-on-demand",
  setup(build) {
    // An `import()` waits already, and through this stand-in it would lose its named exports.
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

/** Bundles only read YAML, and the code that writes it is a twentieth of one. */
export const yamlReaderOnly = {
  name: "yaml-reader-only",
  setup(build) {
    build.onResolve({ filter: /\.\/stringify\/stringify\w*\.js$/ }, ({ path }) => ({
      path,
      namespace: "unused",
    }));
    build.onLoad({ filter: /^/, namespace: "unused" }, emptyModule);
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
