import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";

export const HOW_TO_GET_LEAN =
  "Install Lean 4 with elan (https://lean-lang.org/install), or from conda-forge as `lean4=4.33`.";

export interface Toolchain {
  readonly lean: string;
  readonly lake: string;
}

/** The first folder on `PATH` that has both programs, or else elan's. */
export function findLean(env: NodeJS.ProcessEnv = process.env): Toolchain | undefined {
  const elan = join(env["ELAN_HOME"] ?? join(homedir(), ".elan"), "bin");
  const suffix = process.platform === "win32" ? ".exe" : "";
  return [...(env["PATH"] ?? "").split(delimiter).filter((folder) => folder !== ""), elan]
    .map((folder) => ({ lean: resolve(folder, `lean${suffix}`), lake: resolve(folder, `lake${suffix}`) }))
    .find(({ lean, lake }) => existsSync(lean) && existsSync(lake));
}
