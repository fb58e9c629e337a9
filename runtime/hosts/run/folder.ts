import { chmodSync, existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { OUTPUTS } from "../../core/index.js";
import type { Setup } from "../../journal/entries.js";
import { isRun } from "../../journal/reader.js";
import { pathBelow } from "../../sandbox/mounts.js";
import { localStore } from "../../storage/folder.js";
import { localDirOf, type Store } from "../../storage/store.js";
import { UsageError } from "../exit.js";
import type { RunOptions } from "./options.js";

export const PRIVATE = 0o700;
/** In the local folder of a run in a shared store, this file names the store. */
export const OWNER = "store";

export function localDirIn({ store = localStore, runDir }: Pick<RunOptions, "store" | "runDir">): string {
  return localDirOf(store, runDir);
}

export function workspaceOf(localDir: string, { workspace }: Setup): string {
  return resolve(localDir, workspace ?? "workspace");
}

/** Throws unless a new run may be kept here. */
export async function checkVacant(store: Store, runDir: string, setup: Setup): Promise<void> {
  const localDir = localDirOf(store, runDir);
  const old = setup.replay && localDirOf(store, setup.replay.runDir);
  const workspace = setup.workspace && workspaceOf(localDir, setup);
  if (await isRun(store, runDir)) refuseOccupied(runDir);
  if (workspace !== undefined && contains(workspace, localDir))
    throw new UsageError(
      `the run folder ${runDir} is inside the workspace, where tools could change its journal`,
    );
  const overlapsOld = (path: string): boolean =>
    old !== undefined && (contains(old, path) || (path === workspace && contains(path, old)));
  if ([localDir, workspace ?? localDir].some(overlapsOld))
    throw new UsageError("a replay never changes the old run, so it cannot share its folder");
}

export function refuseOccupied(runDir: string): never {
  throw new UsageError(
    `${runDir} holds a run already. Add --resume to continue it, or choose another --run-dir`,
  );
}

export function makeRunFolder(runDir: string): void {
  const isNew = mkdirSync(runDir, { recursive: true, mode: PRIVATE }) !== undefined;
  // A folder that holds other files keeps its permissions. The run's own files are private either way.
  if (!isNew && readdirSync(runDir).length === 0) chmodSync(runDir, PRIVATE);
  hideFromGit(runDir);
}

/** Journals hold prompts and replies, which `git add .` must not pick up. A run kept elsewhere may be meant for a commit. */
function hideFromGit(runDir: string): void {
  const parts = relative("", runDir).split(sep);
  if (!parts.includes(".spexc")) return;
  const path = parts
    .slice(0, parts.lastIndexOf(".spexc") + 1)
    .concat(".gitignore")
    .join(sep);
  if (!existsSync(path)) writeFileSync(path, "*\n");
}

export function makeWorkspace(runDir: string, setup: Setup): void {
  const workspace = workspaceOf(runDir, setup);
  mkdirSync(workspace, { recursive: true, mode: PRIVATE });
  mkdirSync(join(workspace, OUTPUTS), { recursive: true });
}

export function incompleteFiles(workspace: string): Error {
  return new Error(`the workspace ${workspace} is missing, and the run's copies of its files are incomplete`);
}

function contains(folder: string, path: string): boolean {
  return pathBelow(folder, path) !== undefined;
}
