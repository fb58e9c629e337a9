import { randomUUID } from "node:crypto";
import {
  appendFileSync,
  closeSync,
  fdatasync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import { hasCode } from "../core/index.js";
import { renameOver } from "../files/portable.js";
import { DRAFT, FolderStore, syncFolder } from "./folder.js";
import { ChunkedLog } from "./remote.js";
import { CONFLICT, type AppendLog } from "./store.js";

const syncData = promisify(fdatasync);

/** A folder that several machines may mount. Its lock reaches only one, and NFS has no atomic append. */
export class SharedFolderStore extends FolderStore {
  override async openLog(key: string, size: number): Promise<AppendLog> {
    return new FencedLog(join(this.location, key), size);
  }
}

/**
 * A writer's token is a folder beside the log. At its first write it removes the others' tokens, and replaces the file
 * with a copy of its own. So an earlier writer's line goes to a file that nobody reads, and its flush fails.
 */
class FencedLog extends ChunkedLog {
  private readonly token: string;
  private file: number | undefined;

  constructor(
    private readonly path: string,
    private readonly size: number,
  ) {
    super((chunk) => this.write(chunk));
    this.token = `${path}.${randomUUID()}${DRAFT}`;
  }

  override async close(): Promise<void> {
    await super.close();
    if (this.file !== undefined) closeSync(this.file);
    rmSync(this.token, { recursive: true, force: true });
  }

  private async write(chunk: Buffer): Promise<boolean> {
    try {
      await (this.file === undefined ? this.takeOver(chunk) : appendTo(this.file, chunk));
      // If the token is still there, the next writer has yet to read the log. Unlike a `stat`, this asks an NFS server.
      readdirSync(this.token);
      return true;
    } catch (error) {
      if (hasCode(error, "ENOENT", "ESTALE")) return false;
      throw error;
    }
  }

  private async takeOver(chunk: Buffer): Promise<void> {
    const { path, token } = this;
    const folder = dirname(path);
    // A writer that is behind must not stop the one that is ahead.
    this.knownLines();
    mkdirSync(token, 0o700);
    for (const name of readdirSync(folder))
      if (name.startsWith(`${basename(path)}.`) && name.endsWith(DRAFT) && name !== basename(token))
        rmSync(join(folder, name), { recursive: true, force: true });
    const copy = join(token, "copy");
    this.file = openSync(copy, "a", 0o600);
    await appendTo(this.file, Buffer.concat([this.knownLines(), chunk]));
    renameOver(copy, path);
    await syncFolder(folder);
  }

  private knownLines(): Buffer {
    const bytes = readFileSync(this.path);
    if (bytes.length < this.size || bytes.includes("\n", this.size)) throw new Error(CONFLICT);
    return bytes.subarray(0, this.size);
  }
}

function appendTo(file: number, bytes: Buffer): Promise<void> {
  appendFileSync(file, bytes);
  return syncData(file);
}
