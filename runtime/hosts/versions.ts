import { join } from "node:path";
import { messageOf, obtain } from "../core/index.js";
import type { Store } from "../storage/store.js";

/** In a shared folder, each process stores its versions again this often, and one that nobody has stored for a day may go. */
const [RENEWAL_MS, IDLE_MS] = [3_600_000, 86_400_000];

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
  private current = new Set<string>();
  /** Those on which another process may have begun something since this one started. */
  private readonly inUse = new Set<string>();
  private readonly loaded = new Map<string, Promise<Program>>();

  constructor(
    private readonly store: Store,
    private readonly folder: string,
    private readonly load: (stored: string) => Promise<Program>,
    private readonly isShared: boolean = false,
  ) {}

  /** The hashes of the versions that earlier servers left. */
  get earlier(): ReadonlySet<string> {
    return this.hashes;
  }

  /** Whether `keepOnly` could remove one. */
  get areAnyIdle(): boolean {
    return [...this.hashes].some((hash) => !this.inUse.has(hash));
  }

  /** Stores the programs that this server has, before anything begins on them. */
  async open(current: readonly Versioned[]): Promise<void> {
    const { store, folder } = this;
    const renew = (): Promise<unknown> =>
      Promise.all(current.map(({ hash, stored }) => store.put(join(folder, hash), stored)));
    this.current = new Set(current.map(({ hash }) => hash));
    this.hashes = new Set((await store.list(folder)).filter((hash) => !this.current.has(hash)));
    await renew();
    for (const hash of this.hashes) if (await this.isRenewed(hash)) this.inUse.add(hash);
    // If one renewal fails, the next has most of a day.
    if (this.isShared) setInterval(() => void renew().catch(() => {}), RENEWAL_MS).unref();
  }

  /** Undefined unless it is stored, and is another than this process has. */
  async get(hash: string | undefined): Promise<Program | undefined> {
    if (hash === undefined || this.current.has(hash)) return undefined;
    const key = join(this.folder, hash);
    // Another process may have stored it since this one started, and may be long gone.
    if (!this.hashes.has(hash) && this.isShared && (await this.store.stat(key))) {
      this.hashes.add(hash);
      this.inUse.add(hash);
    }
    if (!this.hashes.has(hash)) return undefined;
    const load = async (): Promise<Program> => await this.load(String(await this.store.load(key)));
    return await obtain(this.loaded, hash, load).catch((error: unknown) => {
      // The cause may pass, so the next caller tries again.
      this.loaded.delete(hash);
      throw new UnloadableVersion(hash, key, error);
    });
  }

  /** Removes the earlier versions that are not among these, and returns their hashes. */
  async keepOnly(needed: ReadonlySet<string | undefined>): Promise<string[]> {
    const unused = [];
    for (const hash of this.hashes) {
      if (needed.has(hash) || this.inUse.has(hash) || (await this.isRenewed(hash))) continue;
      unused.push(hash);
      this.hashes.delete(hash);
      this.loaded.delete(hash);
      await this.store.remove(join(this.folder, hash));
    }
    return unused;
  }

  private async isRenewed(hash: string): Promise<boolean> {
    const stats = this.isShared && (await this.store.stat(join(this.folder, hash)));
    return stats ? Date.now() - stats.modifiedAt < IDLE_MS : false;
  }
}
