import { join } from "node:path";
import { messageOf, obtain } from "../../core/index.js";
import type { Store } from "../../storage/store.js";

/** A program that a later server can load again. */
export interface Versioned {
  readonly hash: string;
  /** Its source, with its functions, in the form that its `load` takes. */
  readonly stored: string;
}

/** What began on the version goes on with no other program, unless a person says so. */
export class UnloadableVersion extends Error {
  constructor(
    readonly hash: string,
    key: string,
    cause: unknown,
  ) {
    super(
      `the stored program ${hash} cannot be loaded: ${messageOf(cause)}\n\`spexc runs upgrade\` moves what is on it, where that is safe. For the rest to go on with the current program, delete ${key} and restart`,
    );
  }
}

/** The versions of programs that a store holds, each under its hash. */
export class Versions<Program> {
  private hashes = new Set<string>();
  private readonly loaded = new Map<string, Promise<Program>>();

  constructor(
    private readonly store: Store,
    private readonly folder: string,
    private readonly load: (stored: string) => Promise<Program>,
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

  /** Undefined if it is not among the earlier ones. */
  async get(hash: string | undefined): Promise<Program | undefined> {
    if (hash === undefined || !this.hashes.has(hash)) return undefined;
    const key = join(this.folder, hash);
    const load = async (): Promise<Program> => await this.load(String(await this.store.load(key)));
    return await obtain(this.loaded, hash, load).catch((error: unknown) => {
      // The cause may pass, so the next caller tries again.
      this.loaded.delete(hash);
      throw new UnloadableVersion(hash, key, error);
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
