// What toolchain/cli/launcher.ts loads: scripts, and their bytecode.

import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { buildWithNotices } from "./notices.mjs";
import { BIN, COMMON } from "./settings.mjs";

/** A script whose value is the function that toolchain/cli/launcher.ts calls. The launcher reads it as Latin-1, which is quickest. */
export async function buildScript(outfile, options) {
  const { outputFiles } = await buildWithNotices({
    ...COMMON,
    ...options,
    platform: "node",
    format: "cjs",
    lineLimit: 500,
    write: false,
    outfile,
  });
  // esbuild escapes all else but regular expressions.
  const ascii = outputFiles[0].text.replace(
    /[\u0080-\uffff]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  mkdirSync(dirname(outfile), { recursive: true });
  writeFileSync(
    outfile,
    `(function(module,require,__filename,launcherUrl,importModule){const {exports}=module,__dirname=require("node:path").dirname(__filename);${ascii}\n})`,
  );
}

/** Runs the command once on real programs, and keeps the bytecode of all that it called. */
export function writeBytecode() {
  const env = { ...process.env, SPEXC_WRITE_BYTECODE: "1" };
  for (const command of [
    ["check", "workflows"],
    ["build", "workflows/quickstart.yaml", "workflows/citations.yaml", "--out-dir", "dist/.trial"],
  ]) {
    execFileSync(process.execPath, [BIN, ...command], { env, stdio: "pipe" });
  }
  rmSync("dist/.trial", { recursive: true });
}
