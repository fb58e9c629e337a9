/** A recorded run, as far as a test or a row of data is made from it. */

import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { filesIn, type Value } from "../../runtime/core/index.js";
import { UsageError } from "../../runtime/hosts/exit.js";
import { readContent } from "../../runtime/hosts/files/index.js";
import { FileStore } from "../../runtime/journal/file-store.js";
import { readWholeRun, type End, type FileChanges, type History } from "../../runtime/journal/index.js";
import { contentOf, fetchFiles } from "../../runtime/journal/versions.js";
import { localDirOf, type Store } from "../../runtime/storage/store.js";
import { scratchFolder } from "../system/scratch.js";

export interface RunSource {
  readonly store: Store;
  readonly runDir: string;
}

export interface Recording extends RunSource {
  readonly history: History;
  readonly end: End;
  /** The content of the files among its inputs, by digest. */
  readonly contents: ReadonlyMap<string, Buffer>;
}

/** What was added to a file. */
export interface Saved {
  /** The test's name, or the row's id. */
  readonly name: string;
  /** The folder of the files that it needs, if it needs any. */
  readonly folder?: string;
  /** The placeholders that stand in it for secrets. */
  readonly masked: readonly string[];
  readonly result?: Value;
  /** The columns that all other rows have, and this one has not. */
  readonly lacking?: readonly string[];
}

export async function recordingOf({ store, runDir }: RunSource): Promise<Recording> {
  const history = await readWholeRun(store, runDir);
  const { end, setup } = history;
  if (!end || end.status === "interrupted")
    throw new UsageError(`the run in ${runDir} has not ended. Wait for it, or resume it`);
  const contents = new Map<string, Buffer>();
  for (const file of filesIn(setup.inputs)) contents.set(file.digest, await readContent(store, runDir, file));
  return { store, runDir, history, end, contents };
}

let scratch: string | undefined;

/** The files that some changes left in the workspace, by path. */
export async function filesWritten(
  { store, runDir }: RunSource,
  changes: FileChanges,
): Promise<Map<string, Buffer>> {
  await fetchFiles(changes, store, runDir);
  const versions = new FileStore(localDirOf(store, runDir));
  const files = new Map<string, Buffer>();
  for (const [path, state] of changes) {
    const id = contentOf(state);
    if (id === undefined || !versions.has(id)) continue;
    const copy = join((scratch ??= scratchFolder("saved")), id);
    versions.copyOut(id, copy, 0o600);
    files.set(path, readFileSync(copy));
    rmSync(copy);
  }
  return files;
}
