import { LAYOUT } from "../folder-upgrade.js";
import type { StoreOptions } from "../open.js";
import { ChunkedLog, portableKey, prefixBelow } from "../remote.js";
import { CONFLICT, type AppendLog, type Lease, type Store } from "../store.js";
import { Bucket, type Listed } from "./bucket.js";
import { Leases } from "./leases.js";

const LOG = ".jsonl";

export async function openS3(location: string, options: Required<StoreOptions>): Promise<Store> {
  const { env, leaseSeconds, localFolder } = options;
  // Leases have a queue of requests of their own, so that a renewal never waits behind the runs' writes.
  const leases = new Leases(new Bucket(location, env), leaseSeconds);
  const store = new S3Store(new Bucket(location, env), leases, localFolder);
  const probe = (): Promise<boolean> => store.create(LAYOUT, "1\n");
  if ((await probe()) && (await probe()))
    throw new Error(
      `the store ${location} ignores If-None-Match, so it could not keep two processes from writing one journal`,
    );
  return store;
}

/**
 * A value is an object. An object cannot grow, so the log `journal.jsonl` is the chunks `journal/1`, `journal/2` and so
 * on, each of which can be created only once.
 */
class S3Store implements Store {
  readonly location: string;

  constructor(
    private readonly bucket: Bucket,
    private readonly leases: Leases,
    readonly localFolder: string,
  ) {
    this.location = bucket.location;
  }

  async load(key: string, from: number = 0): Promise<Buffer | undefined> {
    if (!isLog(key)) return (await this.bucket.read("GET", portableKey(key)))?.body;
    const chunks = await this.chunksOf(key);
    let end = 0;
    const first = chunks.findIndex(({ size }) => (end += size) >= from);
    const read = async ({ name }: Listed): Promise<Buffer | undefined> =>
      (await this.bucket.read("GET", chunkPrefix(key) + name))?.body;
    const parts = await Promise.all(chunks.slice(first).map(read));
    const isWhole = parts.length > 0 && parts.every((part) => part !== undefined);
    return isWhole ? Buffer.concat(parts).subarray(from - sizeOf(chunks.slice(0, first))) : undefined;
  }

  async stat(key: string): ReturnType<Store["stat"]> {
    if (isLog(key)) {
      const chunks = await this.chunksOf(key);
      const last = chunks.at(-1);
      return last && { size: sizeOf(chunks), modifiedAt: last.modifiedAt };
    }
    const { headers } = (await this.bucket.read("HEAD", portableKey(key))) ?? {};
    const modifiedAt = Date.parse(headers?.["last-modified"] ?? "");
    return headers && { size: Number(headers["content-length"]), modifiedAt };
  }

  /** A crash while a log is replaced leaves no log. */
  async put(key: string, bytes: string | Uint8Array): Promise<void> {
    if (isLog(key)) await this.remove(key);
    await this.bucket.write(firstObject(key), bytes);
  }

  async create(key: string, bytes: string | Uint8Array): Promise<boolean> {
    return await this.createObject(firstObject(key), bytes);
  }

  /** The first chunk of a log goes before the others, so that a crash never leaves a log that is cut short. */
  async remove(key: string): Promise<void> {
    const prefix = isLog(key) ? chunkPrefix(key) : prefixBelow(key);
    const below = (await this.bucket.list(prefix)).map(({ name }) => prefix + name);
    const isFirst = (name: string): boolean => name.endsWith("/1");
    const own = prefix && !isLog(key) ? [portableKey(key)] : [];
    const rest = below.filter((name) => !isFirst(name));
    for (const names of [below.filter(isFirst), [...rest, ...own], ...foldersByDepth(prefix, below)])
      await Promise.all(names.map((name) => this.bucket.delete(name)));
  }

  async list(key: string): Promise<string[]> {
    const listed = await this.bucket.list(prefixBelow(key), { isShallow: true });
    return [...new Set(listed.map(({ name }) => name.replace(/\/$/, "")))].toSorted();
  }

  async openLog(key: string, size: number): Promise<AppendLog> {
    const chunks = await this.chunksOf(key);
    if (chunks.length === 0 || sizeOf(chunks) !== size) throw new Error(CONFLICT);
    let count = chunks.length;
    return new ChunkedLog((chunk) => this.createObject(chunkPrefix(key) + (count += 1), chunk));
  }

  async lease(key: string): Promise<Lease | undefined> {
    return await this.leases.take(portableKey(key));
  }

  async isLeased(key: string): Promise<boolean> {
    return await this.leases.isTaken(portableKey(key));
  }

  private async createObject(name: string, bytes: string | Uint8Array): Promise<boolean> {
    return (await this.bucket.write(name, bytes, { "if-none-match": "*" })) !== undefined;
  }

  /** In order, up to the first gap: a listing of several pages may miss a chunk that is written meanwhile. */
  private async chunksOf(key: string): Promise<Listed[]> {
    const listed = new Map((await this.bucket.list(chunkPrefix(key))).map((each) => [each.name, each]));
    const chunks: Listed[] = [];
    for (let chunk; (chunk = listed.get(String(chunks.length + 1)));) chunks.push(chunk);
    return chunks;
  }
}

/** The folders from `prefix` down to these objects, deepest first. A server with real folders lists the empty ones. */
function foldersByDepth(prefix: string, objects: readonly string[]): string[][] {
  const levels = [new Set(prefix ? [prefix] : [])];
  for (const name of objects) {
    let folder = prefix;
    for (const [depth, part] of name.slice(prefix.length).split("/").slice(0, -1).entries())
      (levels[depth + 1] ??= new Set()).add((folder += `${part}/`));
  }
  return levels.map((level) => [...level]).toReversed();
}

function isLog(key: string): boolean {
  return key.endsWith(LOG);
}

function chunkPrefix(key: string): string {
  return prefixBelow(key.slice(0, -LOG.length));
}

function firstObject(key: string): string {
  return isLog(key) ? `${chunkPrefix(key)}1` : portableKey(key);
}

function sizeOf(chunks: readonly Listed[]): number {
  return chunks.reduce((sum, { size }) => sum + size, 0);
}
