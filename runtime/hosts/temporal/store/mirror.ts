import { randomUUID } from "node:crypto";
import { appendFileSync, closeSync, openSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import pLimit from "p-limit";
import { writeWhole } from "../../../files/whole.js";
import { JournalError } from "../../../journal/lines.js";
import { JOURNAL, RESULT } from "../../../journal/reader.js";
import { localStore } from "../../../storage/folder.js";
import type { BlobStore } from "../../../storage/store.js";

const AT_ONCE = 16;

/**
 * Keeps a run folder and its copy in the store alike. There the journal is a row of numbered pieces, each of which can
 * be made only once. So of two processes that both think they own a run, the slower one is stopped at its next write.
 */
export class Mirror {
  private pieces = 0;
  /** How much of the journal both sides have. */
  private size = 0;
  private readonly storedFiles = new Set<string>();
  private readonly inTurn = pLimit(1);
  private readonly journal: string;

  constructor(
    private readonly store: BlobStore,
    private readonly runDir: string,
  ) {
    this.journal = join(runDir, JOURNAL);
  }

  /** Brings the folder up to date. It must not have gone another way. Gives whether it is ahead of the store. */
  async pull(): Promise<boolean> {
    const stored = await this.newPieces();
    const own = this.unpushed();
    if (!own.subarray(0, stored.length).equals(stored.subarray(0, own.length)))
      throw new JournalError(
        `the run has gone on both in ${this.runDir} and on Temporal. To take Temporal's, remove ${this.journal}`,
      );
    this.size += stored.length;
    if (stored.length <= own.length) return stored.length < own.length;
    await this.pullFiles(stored.toString("latin1"));
    const result = await this.store.load(`results/${this.size}`);
    if (result) await localStore.put(join(this.runDir, RESULT), result);
    appendFileSync(this.journal, stored.subarray(own.length), { mode: 0o600 });
    return false;
  }

  /** Waits until the store has every whole line so far, and the files that they name. */
  push(): Promise<void> {
    return this.inTurn(async () => {
      const unpushed = this.unpushed();
      const piece = unpushed.subarray(0, unpushed.lastIndexOf("\n") + 1);
      if (piece.length === 0) return;
      await this.pushFiles(piece.toString("latin1"));
      const result = piece.includes('{"kind":"end"') && (await localStore.load(join(this.runDir, RESULT)));
      if (result) await this.store.create(`results/${this.size + piece.length}`, result);
      const name = `journal/${this.pieces + 1}`;
      // A write whose answer was lost may have been made all the same.
      if (!(await this.store.create(name, piece)) && !(await this.store.load(name))?.equals(piece))
        throw new JournalError("another process has taken over the run");
      this.pieces += 1;
      this.size += piece.length;
    });
  }

  /** Of the workspace files whose states stand in this text. */
  async pushFiles(text: string): Promise<void> {
    await this.forFilesIn(text, async (name) => {
      const bytes = await localStore.load(join(this.runDir, name));
      if (bytes) await this.store.create(name, bytes);
      return bytes !== undefined;
    });
  }

  async pullFiles(text: string): Promise<void> {
    await this.forFilesIn(text, async (name) => {
      const bytes = await this.store.load(name);
      if (!bytes) return false;
      const path = join(this.runDir, name);
      await writeWhole(path, bytes, { draft: `${path}.${randomUUID()}` });
      return true;
    });
  }

  /** A reply may hold what looks like a state, so a file that is not there is passed over. */
  private async forFilesIn(text: string, copy: (name: string) => Promise<boolean>): Promise<void> {
    const names = new Set(
      [...text.matchAll(/"(?:file|program):([\da-f]{32})"/g)].map(([, id]) => `files/${id}`),
    );
    await pLimit(AT_ONCE).map(names, async (name) => {
      if (!this.storedFiles.has(name) && (await copy(name))) this.storedFiles.add(name);
    });
  }

  private async newPieces(): Promise<Buffer> {
    const found: Buffer[] = [];
    for (;;) {
      const names = Array.from({ length: AT_ONCE }, (_, index) => `journal/${this.pieces + index + 1}`);
      for (const piece of await Promise.all(names.map((name) => this.store.load(name)))) {
        if (!piece) return Buffer.concat(found);
        found.push(piece);
        this.pieces += 1;
      }
      // Reading a long journal must not hold up the worker's heartbeats.
      await nextTurn();
    }
  }

  private unpushed(): Buffer {
    const size = statSync(this.journal, { throwIfNoEntry: false })?.size ?? 0;
    if (size <= this.size) return Buffer.alloc(0);
    const bytes = Buffer.allocUnsafe(size - this.size);
    const file = openSync(this.journal, "r");
    try {
      return bytes.subarray(0, readSync(file, bytes, { position: this.size }));
    } finally {
      closeSync(file);
    }
  }
}
