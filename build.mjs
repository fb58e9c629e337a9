// Builds dist/ from a checkout, and installs the dependencies first if they are missing.
// npm runs this as `prepare`, and in a global install from git it does so before it has installed any.

import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { fingerprint } from "./build/fingerprint.mjs";
import { installIfMissing, undoLinkToClone } from "./build/install.mjs";
import { ROOT } from "./build/settings.mjs";
import { buildPage, PAGE } from "./studio/build.mjs";

const STAMP = "dist/.built-from";

process.chdir(ROOT);
installIfMissing();
const inPage = await buildPage();
const sources = fingerprint();
if (!existsSync(STAMP) || readFileSync(STAMP, "utf8") !== sources) {
  for (const name of existsSync("dist") ? readdirSync("dist") : [])
    if (`dist/${name}` !== PAGE) rmSync(`dist/${name}`, { recursive: true, force: true });
  // They import esbuild, which may only just have been installed.
  const { compile } = await import("./build/compile.mjs");
  const { writeNotices } = await import("./build/notices.mjs");
  writeNotices([...inPage, ...(await compile(sources))]);
  writeFileSync(STAMP, sources);
}
undoLinkToClone();
