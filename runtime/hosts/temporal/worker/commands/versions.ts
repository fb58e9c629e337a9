/** Syncs workspace snapshots between workers. The store holds each version as its edits to the one before. */

import { posix } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Mirror } from "../../store/mirror.js";
import type { Payloads } from "../../store/payloads.js";
import { NotRelocatableError } from "./not-relocatable.js";
import { inOrder, type Edits, type Entries, type Entry, type Tree } from "./tree.js";

/** After this many versions, a full one is stored, so that a worker that joins late has little to read. */
const MAX_CHAIN = 100;

interface VersionPayload {
  readonly after?: string;
  readonly edits: Edits;
}

export interface Version {
  readonly number: number;
  readonly payload: string;
}

/** The owner's workspace. It publishes versions, and merges the edits that a command made to one of them. */
export class OwnerWorkspace {
  private number = 0;
  /** The version in which each path last changed. */
  private readonly changedIn = new Map<string, number>();
  private latest: { number: number; chain: number; payload: Promise<string> } | undefined;
  private nextScan: Promise<void> | undefined;

  constructor(
    private readonly tree: Tree,
    private readonly payloads: Payloads,
    private readonly mirror: Mirror,
  ) {}

  /**
   * Calls that begin together share one scan. Hundreds of scans in a row would block the owner past its heartbeat
   * timeout.
   */
  async publish(): Promise<Version> {
    await (this.nextScan ??= nextTurn().then(() => {
      this.nextScan = undefined;
      this.catchUp();
    }));
    const { number } = this;
    if (this.latest?.number !== number) {
      const last = this.latest && this.latest.chain < MAX_CHAIN ? this.latest : undefined;
      const edits = last ? this.editsSince(last.number) : [...this.tree.entries];
      this.latest = { number, chain: (last?.chain ?? 0) + 1, payload: this.store(edits, last?.payload) };
    }
    return { number, payload: await this.latest.payload };
  }

  /**
   * Synchronous, so that no other change comes between the check and the edits. Throws `NotRelocatableError` on a
   * conflict, and returns false if the command only needs to run again on a later version.
   */
  merge(base: Version, edits: Edits): boolean {
    this.catchUp();
    const meanwhile = this.editsSince(base.number);
    const conflict = conflictOf(edits, meanwhile) ?? conflictOf(meanwhile, edits);
    if (conflict !== undefined) throw new NotRelocatableError(`two calls at once changed ${conflict}`);
    // Any path that both still share is a folder that both made, and only one `mkdir` may succeed.
    const taken = new Set(meanwhile.map(([path]) => path));
    if (edits.some(([path]) => taken.has(path))) return false;
    this.tree.apply(edits);
    return true;
  }

  has(path: string): boolean {
    return this.changedIn.has(path);
  }

  private catchUp(): void {
    const edits = this.tree.scan();
    if (edits.length > 0) this.number += 1;
    for (const [path] of edits) this.changedIn.set(path, this.number);
  }

  private editsSince(number: number): Edits {
    const paths = [...this.changedIn].filter(([, changed]) => changed > number);
    return inOrder(paths.map(([path]) => [path, this.tree.entries.get(path) ?? null]));
  }

  private async store(edits: Edits, after: Promise<string> | undefined): Promise<string> {
    const [earlier] = await Promise.all([after, this.mirror.pushFiles(JSON.stringify(edits))]);
    return await this.payloads.send({ after: earlier, edits } satisfies VersionPayload);
  }
}

/** Rebuilds a published version on any worker. */
export class VersionReader {
  private readonly known = new Map<string, VersionPayload>();

  constructor(private readonly payloads: Payloads) {}

  async entriesOf(name: string): Promise<Entries> {
    if (this.known.size > 2 * MAX_CHAIN) this.known.clear();
    return await this.fold(name);
  }

  private async fold(name: string | undefined): Promise<Map<string, Entry>> {
    if (name === undefined) return new Map();
    const payload = this.known.get(name) ?? (await this.payloads.fetch<VersionPayload>(name));
    this.known.set(name, payload);
    const entries = await this.fold(payload.after);
    for (const [path, entry] of payload.edits)
      if (entry) entries.set(path, entry);
      else entries.delete(path);
    return entries;
  }
}

/** A path that one side changed, while the other removed or replaced it or a folder above it. */
function conflictOf(ours: Edits, theirs: Edits): string | undefined {
  const replaced = new Set(theirs.filter(([, entry]) => entry?.state !== "folder").map(([path]) => path));
  const isReplaced = (path: string): boolean =>
    path !== "." && (replaced.has(path) || isReplaced(posix.dirname(path)));
  return ours.find(([path]) => isReplaced(path))?.[0];
}
