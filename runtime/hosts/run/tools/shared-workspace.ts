import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { FileChanges, Setup } from "../../../journal/entries.js";
import type { History } from "../../../journal/history.js";
import { readRunIfAny } from "../../../journal/reader.js";
import { Snapshots } from "../../../journal/snapshots.js";
import { fetchFiles } from "../../../journal/versions.js";
import { localDirOf, type Store } from "../../../storage/store.js";
import { incompleteFiles, OWNER, workspaceOf } from "../folder.js";

/**
 * This machine's copy of a workspace whose run is in a shared store. Another machine may have continued the run since
 * the copy was last used, so it is brought up to date with the journal.
 */
export class SharedWorkspace {
  private readonly folder: string;
  /** Holds the hash of the recorded files as of when the run last stopped here. It is empty while the run goes on. */
  private readonly marker: string;
  /** It is beside the run, and passes from one run to the next, as a conversation's does. */
  private readonly isPassedOn: boolean;
  private readonly isUsers: boolean;

  constructor(
    private readonly store: Store,
    private readonly runDir: string,
    setup: Setup,
    private readonly skipped: readonly string[],
  ) {
    this.folder = workspaceOf(localDirOf(store, runDir), setup);
    this.marker = join(localDirOf(store, runDir), "workspace.hash");
    this.isPassedOn = setup.workspace?.startsWith("../") ?? false;
    this.isUsers = setup.workspace !== undefined && !this.isPassedOn;
  }

  async open(history: History, hash: string, isNew: boolean): Promise<void> {
    const left = existsSync(this.marker) ? readFileSync(this.marker, "utf8") : undefined;
    if (history.files.length > 0) {
      // What has changed in a copy that is up to date is the user's edit.
      if (left !== hash) await this.update(this.runDir, history);
    } else if (this.isPassedOn) await this.takeOver();
    // These are the files of an earlier run with this name.
    else if (isNew && left && !this.isUsers) await this.update(this.runDir);
    writeFileSync(this.marker, "");
    writeFileSync(join(dirname(this.marker), OWNER), this.store.location);
  }

  close(hash: string): void {
    writeFileSync(this.marker, hash);
  }

  /** The store names the last run that opened the workspace, and the run that it got its files from. */
  private async takeOver(): Promise<void> {
    const { store, runDir } = this;
    const key = join(dirname(runDir), "workspace.json");
    const names: string[] = JSON.parse(String((await store.load(key)) ?? "[]"));
    for (const name of names) {
      const history = await readRunIfAny(store, join(dirname(runDir), name));
      if (!history?.files.length) continue;
      await fetchFiles(history.files.flat(), store, join(dirname(runDir), name));
      await this.update(join(dirname(runDir), name), history);
      return await store.put(key, JSON.stringify([basename(runDir), name]));
    }
    await this.update(runDir);
    await store.put(key, JSON.stringify([basename(runDir)]));
  }

  private async update(runDir: string, history?: History): Promise<void> {
    const recorded = history ? [...history.files, heldAfterRetry(history)] : [];
    await fetchFiles(recorded.at(-1) ?? [], this.store, runDir);
    const snapshots = new Snapshots(this.folder, localDirOf(this.store, runDir), recorded, this.skipped);
    const wanted = new Map(snapshots.files);
    const found = snapshots.findChanges();
    const stale = this.isUsers ? withoutEdits(found, recorded) : found;
    if (!(await snapshots.restore(stale.map(([path]) => [path, wanted.get(path) ?? null]))))
      throw incompleteFiles(this.folder);
  }
}

/** A retry leaves files on the disk that the record lacks until the next call. */
function heldAfterRetry({ entries }: History): FileChanges {
  const last = entries.findLast(({ kind }) => kind === "files" || kind === "tool");
  return (last?.kind === "files" && last.held) || [];
}

/** In a folder of the user's, content that the run has never recorded is kept, with the folders around it. */
function withoutEdits(found: FileChanges, recorded: readonly FileChanges[]): FileChanges {
  const known = new Set(recorded.flat().map(String));
  const edited = found.filter((each) => each[1] !== null && !known.has(String(each)));
  return found.filter(([path]) => !edited.some(([other]) => `${other}/`.startsWith(`${path}/`)));
}
