import { randomUUID } from "node:crypto";
import {
  closeSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { hasCode } from "../core/index.js";
import { renameOver } from "../files/portable.js";
import { FileLog } from "./file-log.js";
import { DRAFT, FolderStore, syncFolder } from "./folder.js";
import { CONFLICT, type AppendLog } from "./store.js";

/** A folder that several machines may mount. Its lock reaches only one, and NFS has no atomic append. */
export class SharedFolderStore extends FolderStore {
  override async openLog(key: string, size: number): Promise<AppendLog> {
    return new FencedLog(join(this.location, key), size);
  }
}

/**
 * A writer's token is a folder beside the log. If it finds other tokens at its first line, it removes them, and replaces
 * the file with a copy. So an earlier writer's line goes to a file that nobody reads, and its flush fails.
 */
class FencedLog implements AppendLog {
  private readonly token: string;
  private readonly proof: string;
  private log: FileLog | undefined;
  private replacing: Promise<void> | undefined;

  constructor(
    private readonly path: string,
    private readonly size: number,
  ) {
    this.token = `${path}.${randomUUID()}${DRAFT}`;
    this.proof = join(this.token, "held");
  }

  append(line: Uint8Array): void {
    (this.log ?? whileHeld(() => this.takeOver())).append(line);
  }

  async flush(): Promise<void> {
    if (!this.log) return;
    await this.log.flush();
    await this.replacing;
    // If the token is still there, the next writer has yet to read the log.
    whileHeld(() => this.checkToken());
  }

  /** After a takeover that has failed, the token stays, in place of those that it has removed. */
  async close(): Promise<void> {
    if (!this.log) return;
    await this.log.close();
    rmSync(this.token, { recursive: true, force: true });
  }

  private takeOver(): FileLog {
    const { path, token, size } = this;
    // A writer that is behind must not stop the one that is ahead.
    if (statSync(path).size !== size) this.knownLines();
    mkdirSync(token, 0o700);
    writeFileSync(this.proof, "");
    const others = readdirSync(dirname(path)).filter(
      (name) => name.startsWith(`${basename(path)}.`) && name.endsWith(DRAFT) && name !== basename(token),
    );
    for (const name of others) {
      // Of two writers that remove each other's tokens, this leaves one.
      renameSync(join(dirname(path), name), join(token, name));
      rmSync(join(token, name), { recursive: true, force: true });
    }
    if (others.length > 0 || statSync(path).size !== size) {
      writeFileSync(join(token, "copy"), this.knownLines(), { mode: 0o600, flush: true });
      renameOver(join(token, "copy"), path);
      (this.replacing = syncFolder(dirname(path))).catch(() => {});
    }
    this.log = new FileLog(path, size);
    // Otherwise the file that it has opened may be a later writer's.
    this.checkToken();
    return this.log;
  }

  /** Unlike a `stat`, this asks an NFS server. */
  private checkToken(): void {
    closeSync(openSync(this.proof, "r"));
  }

  private knownLines(): Buffer {
    const bytes = readFileSync(this.path);
    if (bytes.length < this.size || bytes.includes("\n", this.size)) throw new Error(CONFLICT);
    return bytes.subarray(0, this.size);
  }
}

function whileHeld<T>(action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw hasCode(error, "ENOENT", "ESTALE") ? new Error(CONFLICT) : error;
  }
}
