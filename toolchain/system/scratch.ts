import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

let folder: string | undefined;

/** Puts a bundle where it can be imported. It lasts as long as the process, since a thread that runs the program's functions reads it again. */
export function placeBundle(name: string, text: string): string {
  const path = join((folder ??= scratchFolder("bundle")), `${name}.mjs`);
  writeFileSync(path, text);
  // The bundle loads heavy tools from this package.
  process.env["SPEXC_BIN"] = fileURLToPath(import.meta.url);
  return path;
}

/** A new temporary folder, which is deleted when the process ends unless it is to be kept. */
export function scratchFolder(use: string, { keep = false } = {}): string {
  const made = mkdtempSync(join(tmpdir(), `spexc-${use}-`));
  if (!keep) process.on("exit", () => rmSync(made, { recursive: true, force: true }));
  return made;
}
