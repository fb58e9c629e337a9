import { chmodSync, existsSync, mkdirSync, readdirSync, rmdirSync, writeFileSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { OUTPUTS } from "../../core/index.js";
import type { Setup } from "../../journal/entries.js";
import { copyFiles } from "../../journal/file-store.js";
import type { History } from "../../journal/history.js";
import { isRun } from "../../journal/reader.js";
import { Snapshots } from "../../journal/snapshots.js";
import { keyFilesIn } from "../../sandbox/key-files.js";
import { pathBelow } from "../../sandbox/mounts.js";
import { localStore } from "../../storage/folder.js";
import type { Store } from "../../storage/store.js";
import { UsageError } from "../exit.js";

const PRIVATE = 0o700;

export function workspaceOf(runDir: string, { workspace }: Setup): string {
  return resolve(runDir, workspace ?? "workspace");
}

/** The key files in a workspace of the user's. Those that the run's own tools wrote stay visible. */
export function keyFilesOf(runDir: string, setup: Setup, own: History | undefined): string[] {
  if (setup.workspace === undefined) return [];
  const workspace = workspaceOf(runDir, setup);
  const changes = (own?.entries ?? []).flatMap((entry) => (entry.kind === "tool" && entry.files) || []);
  const written = new Set(changes.map(([path]) => join(workspace, path)));
  return keyFilesIn(workspace).filter((path) => !written.has(path));
}

/** Throws unless a new run may be kept here. */
export async function checkVacant(store: Store, runDir: string, setup: Setup): Promise<void> {
  const { replay } = setup;
  const workspace = setup.workspace && workspaceOf(runDir, setup);
  if (await isRun(store, runDir)) refuseOccupied(runDir);
  if (workspace !== undefined && contains(workspace, runDir))
    throw new UsageError(
      `the run folder ${runDir} is inside the workspace, where tools could change its journal`,
    );
  const overlapsOld = (path: string): boolean =>
    replay !== undefined &&
    (contains(replay.runDir, path) || (path === workspace && contains(path, replay.runDir)));
  if ([runDir, workspace ?? runDir].some(overlapsOld))
    throw new UsageError("a replay never changes the old run, so it cannot share its folder");
}

export function refuseOccupied(runDir: string): never {
  throw new UsageError(
    `${runDir} holds a run already. Add --resume to continue it, or choose another --run-dir`,
  );
}

export function makeRunFolder(runDir: string): void {
  mkdirSync(runDir, { recursive: true, mode: PRIVATE });
  // A folder that holds other files keeps its permissions. The run's own files are private either way.
  if (readdirSync(runDir).length === 0) chmodSync(runDir, PRIVATE);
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

/** Makes the workspace. One that was lost, as when only the journal and its files were copied, is rebuilt. */
export async function openWorkspace(
  store: Store,
  runDir: string,
  setup: Setup,
  history: History,
  privatePaths?: readonly string[],
): Promise<Snapshots> {
  const workspace = workspaceOf(runDir, setup);
  const isMissing = !existsSync(workspace);
  mkdirSync(workspace, { recursive: true, mode: PRIVATE });
  if (history.files.length === 0) mkdirSync(join(workspace, OUTPUTS), { recursive: true });
  const snapshots = new Snapshots(workspace, runDir, history.files, privatePaths, store);
  await fetchFiles(store, runDir, history);
  if (!isMissing) return snapshots;
  if (!snapshots.canRestore(snapshots.files, runDir)) {
    rmdirSync(workspace);
    throw new Error(
      `the workspace ${workspace} is missing, and the run's copies of its files are incomplete`,
    );
  }
  await snapshots.restore(snapshots.files, runDir);
  return snapshots;
}

/** Makes every file version that a run has stored available on this machine. */
export function fetchFiles(store: Store, runDir: string, { files }: History): Promise<void> {
  return copyFiles(files.flat(), runDir, store, localStore);
}

function contains(folder: string, path: string): boolean {
  return pathBelow(folder, path) !== undefined;
}
