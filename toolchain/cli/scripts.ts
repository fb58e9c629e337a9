// Compiling JavaScript is most of what a short command costs, so the command line and ts-morph are loaded with the
// bytecode that V8 made when the package was built. Any other Node version compiles them again.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";

const loaded = new Map<string, { exports: unknown }>();
const requireInstalled = createRequire(import.meta.url);
export const requireFast = Object.assign(
  (id: string): unknown => (id === "ts-morph" ? load(id) : requireInstalled(id)),
  requireInstalled,
);

/** `use` picks the bytecode: reading it takes time, so each use has only what it calls. */
export function load(name: string, use: string = "build"): unknown {
  const known = loaded.get(name);
  if (known) return known.exports;
  const filename = fileURLToPath(new URL(`${name}.cjs`, import.meta.url));
  // V8's own check misses Node's patches to it, and the kind of processor.
  const cache = `${filename}.${use}-${process.versions.v8}-${process.platform}-${process.arch}.cache`;
  const script = new Script(readFileSync(filename, "latin1"), {
    filename,
    cachedData: existsSync(cache) ? readFileSync(cache) : undefined,
  });
  // By the end of a run, the bytecode covers the functions that were called too.
  if (process.env["SPEXC_WRITE_BYTECODE"])
    process.on("exit", () => writeFileSync(cache, script.createCachedData()));
  const module = { exports: {} };
  loaded.set(name, module);
  script.runInThisContext()(module, requireFast, filename, import.meta.url, (url: string) => import(url));
  return module.exports;
}
