import { existsSync, mkdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { FileChanges } from "../../../journal/entries.js";
import { Snapshots, UNREADABLE } from "../../../journal/snapshots.js";
import { fetchFiles } from "../../../journal/versions.js";
import { localStore } from "../../../storage/folder.js";
import { localDirOf, type Store } from "../../../storage/store.js";
import { PRIVATE } from "../folder.js";

/**
 * The folder that sandboxes have as `/tmp`, which lasts until the run is done. No result is reused on the strength of it,
 * so it has no history. In a store other than the local one, it is saved when the run stops, for whichever process resumes.
 */
export class SandboxTmp {
  readonly folder: string;
  private readonly listing: string;
  /** A copy of the listing that the folder was restored from. */
  private readonly restored: string;

  constructor(
    private readonly store: Store,
    private readonly runDir: string,
  ) {
    this.folder = resolve(localDirOf(store, runDir), "sandbox-tmp");
    this.listing = join(runDir, "sandbox-tmp.json");
    this.restored = `${this.folder}.restored`;
  }

  /** A folder that is here already is that of a process that crashed. It is the newest, unless another has saved since. */
  async open(): Promise<void> {
    const { store, runDir, folder, restored } = this;
    const listed = await store.load(this.listing);
    if (!listed || (existsSync(folder) && (await localStore.load(restored))?.equals(listed))) return;
    await localStore.remove(folder);
    const files: FileChanges = JSON.parse(listed.toString());
    await fetchFiles(files, store, runDir);
    mkdirSync(folder, { recursive: true, mode: PRIVATE });
    await new Snapshots(folder, dirname(folder)).restore(files.filter(([, state]) => state !== UNREADABLE));
    await localStore.put(restored, listed);
  }

  /** For when no process can write there any more. */
  async close(isDone: () => Promise<boolean>): Promise<void> {
    const { store, runDir, folder } = this;
    if (!existsSync(folder)) return;
    if (await isDone()) await store.remove(this.listing);
    else if (store.location === localStore.location) return;
    else
      await store.put(
        this.listing,
        JSON.stringify(await new Snapshots(folder, runDir, [], [], store).scan()),
      );
    await localStore.remove(folder);
    await localStore.remove(this.restored);
  }
}
