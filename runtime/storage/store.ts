import { join, resolve } from "node:path";

/**
 * Where runs, conversations and a server's records are kept. A key is a path, such as `runs/a/journal.jsonl`, and holds
 * bytes. A write is atomic, and is durable once its promise resolves.
 */
export interface Store extends BlobStore {
  /** Where this machine keeps the real files that tools need, by key. Absent if the keys are this machine's paths. */
  readonly localFolder?: string;
  /** Undefined if the key holds nothing. Of a log, it may be asked for the bytes `from` an offset on. */
  load(key: string, from?: number): Promise<Buffer | undefined>;
  /** Undefined if the key holds nothing. `modifiedAt` is in milliseconds since 1970. */
  stat(key: string): Promise<{ size: number; modifiedAt: number } | undefined>;
  /** Writes a key, whether or not it exists. */
  put(key: string, bytes: string | Uint8Array): Promise<void>;
  /** Removes a key and all keys below it, if there are any. A crash may leave some of them. */
  remove(key: string): Promise<void>;
  /** The names directly below a key, sorted. */
  list(key: string): Promise<string[]>;
  /**
   * Opens an existing key that ends in `.jsonl`, to append lines after its first `size` bytes. An incomplete line that a
   * crash has left after those is discarded.
   */
  openLog(key: string, size: number): Promise<AppendLog>;
  /** Makes the caller the only holder of a key, until it releases the lease, or soon after it dies. Undefined if there is a holder. */
  lease(key: string): Promise<Lease | undefined>;
  isLeased(key: string): Promise<boolean>;
}

/** The part of a store that is enough for data that is written once. */
export interface BlobStore {
  /** Where it is, for messages. */
  readonly location: string;
  /** Undefined if the key holds nothing. */
  load(key: string): Promise<Buffer | undefined>;
  /** Writes a key unless it exists, and returns whether it did. */
  create(key: string, bytes: string | Uint8Array): Promise<boolean>;
}

/**
 * Appends on the condition that no other writer has: if one has, `openLog`, `append` or `flush` fails, and the line is
 * not stored. This stops a writer whose lease has been lost. After any failure, the caller may only close the log.
 */
export interface AppendLog {
  /** Adds a line, with its line break. It may be buffered, so that many lines share one flush. */
  append(line: Uint8Array): void;
  /** Waits until every line so far is durable. */
  flush(): Promise<void>;
  /** Lines that were not flushed may be lost. */
  close(): Promise<void>;
}

export interface Lease {
  release(): Promise<void>;
}

export const CONFLICT = "another process has written to it";

/** The folder of this machine that holds the workspace of a run. */
export function localDirOf({ localFolder }: Store, runDir: string): string {
  return localFolder === undefined ? runDir : join(localFolder, runDir);
}

/** A key that names the same place from any working folder. */
export function stableKey({ localFolder }: Store, key: string): string {
  return localFolder === undefined ? resolve(key) : key;
}

/** For a caller that is chosen as the writer by other means. The conditional append stops the writer before it. */
export function withoutLeases(store: Store): Store {
  const lease: Store["lease"] = async () => ({ release: async () => {} });
  return Object.create(store, { lease: { value: lease } });
}

/** The blobs below one key. */
export function within(store: BlobStore, prefix: string): BlobStore {
  return {
    location: `${store.location}/${prefix}`,
    load: (key) => store.load(`${prefix}/${key}`),
    create: (key, bytes) => store.create(`${prefix}/${key}`, bytes),
  };
}
