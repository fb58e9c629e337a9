import { spawn } from "node:child_process";
import { hash } from "node:crypto";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { LeanError } from "../../verify/lean.js";
import { write } from "../files.js";
import type { Toolchain } from "./find.js";
import { PACKAGE } from "../package.js";

const SOURCES = join(PACKAGE, "verifier");

/** The folder of the built library. It is built once for each version of its sources and of Lean. */
export async function builtLibrary({ lean, lake }: Toolchain, onBuild: () => void): Promise<string> {
  const inner = readdirSync(join(SOURCES, "Spexc"), { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".lean"))
    .map((path) => join("Spexc", path));
  const files = ["lakefile.toml", "lean-toolchain", "Spexc.lean", ...inner.toSorted()].map(
    (path) => [path, readFileSync(join(SOURCES, path), "utf8")] as const,
  );
  const version = hash("sha256", JSON.stringify([files, realpathSync(lean), statSync(lean).mtimeMs]));
  const cache = join(process.env["XDG_CACHE_HOME"] || join(homedir(), ".cache"), "spexc");
  const folder = join(cache, `lean-${version.slice(0, 16)}`);
  if (existsSync(folder)) return folder;

  onBuild();
  mkdirSync(cache, { recursive: true });
  // The folder gets its name only when it is whole, so a build that is cut short or runs twice does no harm.
  const draft = mkdtempSync(`${folder}-`);
  try {
    for (const [path, source] of files) write(join(draft, path), source);
    const { code, stdout, stderr } = await execute(lake, ["build"], draft);
    if (code !== 0) {
      const wanted = readFileSync(join(SOURCES, "lean-toolchain"), "utf8").trim();
      throw new LeanError(
        `${lake} could not build the verifier, which is written for ${wanted}:\n${(stderr + stdout).slice(0, 2000)}`,
      );
    }
    renameSync(draft, folder);
  } catch (error) {
    // Another process may have finished first.
    if (!existsSync(folder)) throw error;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return folder;
}

export async function execute(
  program: string,
  args: readonly string[],
  cwd: string,
  env: NodeJS.ProcessEnv = {},
): Promise<{ code: number | null; stdout: string; stderr: string }> {
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { code: child.exitCode, stdout, stderr };
}
