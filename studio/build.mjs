// Builds the studio's page, unless the files that it was last built from are unchanged.

import { createHash } from "node:crypto";
import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";

export const PAGE = "dist/studio";
const STAMP = `${PAGE}/.built-from`;
const COPIED = {
  "index.html": "studio/index.html",
  "icon.svg": "studio/icon.svg",
  "layout.js": "node_modules/elkjs/lib/elk-worker.min.js",
  "layout.LICENSE.md": "node_modules/elkjs/LICENSE.md",
};

function digestOf(inputs) {
  const hash = createHash("sha256");
  for (const path of inputs) hash.update(path).update(existsSync(path) ? readFileSync(path) : "");
  return hash.digest("hex");
}

/** Returns the packages that are bundled in it. */
export async function buildPage() {
  const last = existsSync(STAMP) && JSON.parse(readFileSync(STAMP, "utf8"));
  if (last && last.digest === digestOf(last.inputs)) return last.packages;
  rmSync(PAGE, { recursive: true, force: true });
  const { buildWithNotices, packagesIn } = await import("../build/notices.mjs");
  const { metafile } = await buildWithNotices({
    entryPoints: ["studio/main.tsx", "studio/styles/index.css"].map((path) => ({ in: path, out: "page" })),
    outdir: PAGE,
    bundle: true,
    format: "esm",
    minify: true,
    carriesNotices: true,
    legalComments: "none",
    logLevel: "warning",
  });
  for (const [name, path] of Object.entries(COPIED)) cpSync(path, `${PAGE}/${name}`);
  // The lock file covers changes to the libraries.
  const inputs = [
    "studio/build.mjs",
    "build/notices.mjs",
    "studio/tsconfig.json",
    "package-lock.json",
    ...Object.values(COPIED),
    ...Object.keys(metafile.inputs),
  ].filter((path) => !path.includes("node_modules/"));
  const packages = [...new Set(Object.values(metafile.outputs).flatMap(packagesIn))];
  writeFileSync(STAMP, JSON.stringify({ inputs, digest: digestOf(inputs), packages }));
  return packages;
}
