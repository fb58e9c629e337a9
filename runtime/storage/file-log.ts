import {
  appendFileSync,
  closeSync,
  fdatasync,
  fstatSync,
  openSync,
  readFileSync,
  statSync,
  truncateSync,
} from "node:fs";
import { promisify } from "node:util";
import { CONFLICT, type AppendLog } from "./store.js";

const syncData = promisify(fdatasync);

/** Each line is written at once, so it survives a killed process. Lines are synced in groups, against a power cut. */
export class FileLog implements AppendLog {
  private readonly file: number;
  private syncedSize: number;
  private syncing: Promise<void> | undefined;

  constructor(
    path: string,
    private size: number,
  ) {
    if (statSync(path).size > size) {
      if (readFileSync(path).includes("\n", size)) throw new Error(CONFLICT);
      // Windows cannot shorten a file through a descriptor that appends.
      truncateSync(path, size);
    }
    this.file = openSync(path, "a");
    this.syncedSize = size;
  }

  append(line: Uint8Array): void {
    // The folder's lock does not reach other containers that share the folder.
    if (fstatSync(this.file).size !== this.size) throw new Error(CONFLICT);
    appendFileSync(this.file, line);
    this.size += line.length;
  }

  async flush(): Promise<void> {
    const { size } = this;
    while (this.syncedSize < size) await (this.syncing ??= this.syncGroup());
  }

  async close(): Promise<void> {
    closeSync(this.file);
  }

  /** If it fails, the rejected promise stays in place: a sync that succeeds after one has failed proves nothing. */
  private async syncGroup(): Promise<void> {
    const { size } = this;
    await syncData(this.file);
    this.syncedSize = size;
    this.syncing = undefined;
  }
}
