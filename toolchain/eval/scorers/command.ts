import { cpSync, lstatSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { asText, type Value } from "../../../runtime/core/index.js";
import { shortHash } from "../../../runtime/journal/hash.js";
import { execute } from "../../../runtime/sandbox/execute.js";
import { openSandbox } from "../../../runtime/sandbox/index.js";
import type { Mount } from "../../../runtime/sandbox/mounts.js";
import type { Sandbox, SandboxKind, SandboxOptions } from "../../../runtime/sandbox/sandbox.js";
import { disk, write } from "../../system/files.js";
import { contentsOf } from "../fingerprints.js";
import type { CommandScorer } from "../reader.js";
import type { Verdict } from "./verdict.js";

/** Where in its workspace a command finds the result and the scorer's files. */
export const SCORER_FOLDER = "eval";
/** The shell's codes for a program that cannot be run or found. */
const CANNOT_RUN = [126, 127];
const CLIP = { limit: 3000, head: 1000, tail: 2000 };

/** Runs scorers' commands, each in a new sandbox, on a copy of what the item's run left. */
export class Commands {
  /** Changes when a mounted file does, since a verdict of the old tests no longer holds. */
  readonly stamp: string;

  constructor(
    private readonly kind: SandboxKind | undefined,
    private readonly options: Omit<SandboxOptions, "workspace">,
    private readonly signal: AbortSignal,
  ) {
    const { mounts, secrets, image, allowNetwork, seconds, memoryBytes } = options;
    this.stamp = JSON.stringify([
      contentsOf(mounts, secrets),
      kind,
      image,
      allowNetwork,
      seconds,
      memoryBytes,
    ]);
  }

  /** Throws if there is no sandbox. */
  async checkReady(folder: string, image: string | undefined): Promise<void> {
    await (await this.open(folder, [], image)).close();
  }

  /** A verdict is kept in the run's folder, so a resumed evaluation does not run the command again. */
  async score(
    scorer: CommandScorer,
    result: Value,
    runDir: string,
    image: string | undefined,
  ): Promise<Verdict> {
    const files = {
      ...scorer.files,
      ...(scorer.expected !== undefined && { "expected.txt": asText(scorer.expected) }),
      "result.txt": asText(result),
    };
    const name = `command-${shortHash(JSON.stringify([scorer.command, files, this.stamp]))}`;
    const folder = join(realpathSync(runDir), name);
    const record = `${folder}.json`;
    const recorded = disk.read(record);
    if (recorded !== undefined) return JSON.parse(recorded);

    rmSync(folder, { recursive: true, force: true });
    const given: Mount = { source: join(folder, SCORER_FOLDER), name: SCORER_FOLDER, isWritable: false };
    for (const [file, text] of Object.entries(files)) write(join(given.source, file), text);
    const mounts = [given, ...this.options.mounts];
    const workspace = join(folder, "workspace");
    try {
      copyWorkspace(join(runDir, "workspace"), workspace, mounts);
      const verdict = await this.run(scorer.command, await this.open(workspace, mounts, image));
      write(record, JSON.stringify(verdict));
      return verdict;
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  }

  private open(workspace: string, mounts: readonly Mount[], image = this.options.image): Promise<Sandbox> {
    return openSandbox(this.kind, { ...this.options, workspace, mounts, image });
  }

  private async run(command: string, sandbox: Sandbox): Promise<Verdict> {
    try {
      const { seconds } = this.options;
      const execution = { argv: ["sh", "-c", command], seconds, clip: CLIP, signal: this.signal };
      const { code, hasTimedOut, stdout, stderr } = await execute(sandbox, execution);
      const ending = hasTimedOut ? `timed out after ${seconds} s` : `exited with code ${code}`;
      const note = `the command ${ending}\n${stdout.add(stderr).text}`.trim();
      if (CANNOT_RUN.includes(code)) throw new Error(note);
      return { score: Number(code === 0), note };
    } finally {
      await sandbox.close();
    }
  }
}

/** Links stay links, and nothing that the run wrote may cover a mount point. */
function copyWorkspace(from: string, to: string, mounts: readonly Mount[]): void {
  const covered = mounts.map(({ name }) => join(from, name));
  cpSync(from, to, {
    recursive: true,
    verbatimSymlinks: true,
    filter(path) {
      const entry = lstatSync(path);
      return !covered.includes(path) && (entry.isFile() || entry.isDirectory() || entry.isSymbolicLink());
    },
  });
}
