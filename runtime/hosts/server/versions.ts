import { join } from "node:path";
import { messageOf, obtain } from "../../core/index.js";
import type { Store } from "../../storage/store.js";
import type { Log } from "./served.js";

/** A program that a later server can load again. */
export interface Versioned {
  readonly hash: string;
  /** Its code, with that of its functions, in the form that its `load` takes. */
  readonly stored: string;
}

/** The versions of programs that a store holds, each under its hash. */
export class Versions<Program> {
  private hashes = new Set<string>();
  private readonly loaded = new Map<string, Promise<Program | undefined>>();

  constructor(
    private readonly store: Store,
    private readonly folder: string,
    private readonly load: (stored: string) => Promise<Program>,
    private readonly log: Log,
  ) {}

  /** The hashes of the versions that earlier servers left. */
  get earlier(): ReadonlySet<string> {
    return this.hashes;
  }

  /** Stores the programs that this server has, before anything begins on them. The caller holds the folder's lease. */
  async open(current: readonly Versioned[]): Promise<void> {
    this.hashes = new Set(await this.store.list(this.folder));
    for (const { hash, stored } of current) {
      await this.store.put(join(this.folder, hash), stored);
      this.hashes.delete(hash);
    }
  }

  /** Undefined if it is not among the earlier ones, or cannot be loaded. */
  async get(hash: string | undefined): Promise<Program | undefined> {
    if (hash === undefined || !this.hashes.has(hash)) return undefined;
    return await obtain(this.loaded, hash, async () => {
      // A store that fails for a moment says nothing about the version, so the next caller tries again.
      const stored = await this.store.load(join(this.folder, hash)).catch((error: unknown) => {
        this.loaded.delete(hash);
        throw error;
      });
      return await this.load(String(stored)).catch((error: unknown) => {
        const problem = `the stored program ${hash} cannot be loaded: ${messageOf(error)}`;
        return void this.log(`warning: ${problem}. What began on it continues on the current one`);
      });
    });
  }

  /** Removes the earlier versions that are not among these, and returns their hashes. */
  async keepOnly(needed: ReadonlySet<string | undefined>): Promise<string[]> {
    const unused = [...this.hashes].filter((hash) => !needed.has(hash));
    for (const hash of unused) {
      this.hashes.delete(hash);
      this.loaded.delete(hash);
      await this.store.remove(join(this.folder, hash));
    }
    return unused;
  }
}
