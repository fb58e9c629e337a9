import { appendFileSync, closeSync, openSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import pLimit from "p-limit";
import { writeWhole } from "../../../files/whole.js";
import { JournalError } from "../../../journal/lines.js";
import { JOURNAL, RESULT } from "../../../journal/reader.js";
import { copyVersions, type Transfer } from "../../../journal/versions.js";
import { localStore } from "../../../storage/folder.js";
import type { BlobStore } from "../../../storage/store.js";

const AT_ONCE = 16;

/**
 * Syncs a local run folder with its copy in the shared store. There the journal is a sequence of numbered chunks, and
 * each chunk can be created only once. If two processes both think that they own a run, the slower one fails at its
 * next write.
 */
export class Mirror {
  private chunks = 0;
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

  /** Fetches what the folder lacks, and returns whether it is ahead of the store. Throws if the two have diverged. */
  async pull(): Promise<boolean> {
    const stored = await this.newChunks();
    const own = this.unpushed();
    if (!own.subarray(0, stored.length).equals(stored.subarray(0, own.length)))
      throw new JournalError(
        `the run has continued both in ${this.runDir} and on Temporal. To use Temporal's copy, remove ${this.journal}`,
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
      const chunk = unpushed.subarray(0, unpushed.lastIndexOf("\n") + 1);
      if (chunk.length === 0) return;
      await this.pushFiles(chunk.toString("latin1"));
      const result = chunk.includes('{"kind":"end"') && (await localStore.load(join(this.runDir, RESULT)));
      if (result) await this.store.create(`results/${this.size + chunk.length}`, result);
      const name = `journal/${this.chunks + 1}`;
      // A write may have succeeded although its response was lost.
      if (!(await this.store.create(name, chunk)) && !(await this.store.load(name))?.equals(chunk))
        throw new JournalError("another process has taken over the run");
      this.chunks += 1;
      this.size += chunk.length;
    });
  }

  /** Uploads the content of the workspace files and the file values that appear in this text. */
  async pushFiles(text: string): Promise<void> {
    await this.copyFilesIn(
      text,
      (name) => localStore.load(join(this.runDir, name)),
      (name, bytes) => this.store.create(name, bytes),
    );
  }

  async pullFiles(text: string): Promise<void> {
    await this.copyFilesIn(
      text,
      (name) => this.store.load(name),
      (name, bytes) => writeWhole(join(this.runDir, name), bytes),
    );
  }

  /** A reply may contain text that looks like a state, so a missing file is skipped. */
  private async copyFilesIn(text: string, load: Transfer["load"], save: Transfer["save"]): Promise<void> {
    const found = text.matchAll(/"(?:file:|program:|sha256-)([\da-f]{32})(?:[\da-f]{32})?"/g);
    await copyVersions(
      [...found].map(([, id = ""]) => id),
      {
        isCopied: (name) => this.storedFiles.has(name),
        load,
        save: (name, bytes) => save(name, bytes).then(() => this.storedFiles.add(name)),
      },
    );
  }

  private async newChunks(): Promise<Buffer> {
    const found: Buffer[] = [];
    for (;;) {
      const names = Array.from({ length: AT_ONCE }, (_, index) => `journal/${this.chunks + index + 1}`);
      for (const chunk of await Promise.all(names.map((name) => this.store.load(name)))) {
        if (!chunk) return Buffer.concat(found);
        found.push(chunk);
        this.chunks += 1;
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
