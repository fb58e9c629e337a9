import { createHash, type Hash } from "node:crypto";
import {
  appendFileSync,
  closeSync,
  constants,
  existsSync,
  fchmodSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readSync,
  realpathSync,
} from "node:fs";
import { join } from "node:path";
import { orUndefined } from "../files/or-undefined.js";
import { renameOver } from "../files/portable.js";
import { addPiece, flatten, Signature, sizeOf, type Piece } from "./delta.js";
import { DELTA, FILES, ID, indexIn, storeIndex, type DeltaIndex } from "./versions.js";

const CHUNK = 1 << 16;
/** What it costs to open one more delta, in bytes read. */
const DELTA_COST = 2048;

/** How one version is stored. */
interface Stored {
  readonly id: string;
  readonly base?: string;
  readonly cost: number;
  readonly pieces: readonly Piece[];
}

/**
 * The `files` folder of a run: every version of every workspace file, under the hash of its content. In the local store
 * this folder is the stored data. For any other store it is a cache, which `fetchFiles` fills.
 *
 * A version is a delta on the one before it, until the deltas since the last whole copy cost as much to read as the
 * file does. So both the space for a change and the time to read a version stay within a constant factor of the least.
 */
export class FileStore {
  private readonly folder: string;
  /** The versions that this process has written or checked. A power cut may have damaged any other. */
  private readonly intact = new Set<string>();

  constructor(runDir: string) {
    this.folder = join(runDir, FILES);
  }

  /** Copies a file in, and returns its id. `path` must hold no link. `previous` is the id of what it held before. */
  keep(path: string, previous?: string): string {
    return withFile(path, readFlags(), (source) => {
      const { ino, size } = fstatSync(source);
      // Code in the sandbox may still be running, and could swap a folder for a link that leads outside.
      if (realpathSync.native(path) !== path || lstatSync(path).ino !== ino)
        throw Object.assign(new Error(`${path} has moved`), { code: "ELOOP" });
      const base = previous !== undefined && size > DELTA_COST ? this.describe(previous) : undefined;
      const baseSize = sizeOf(base?.pieces ?? []);
      const start = hashOf(chunksOf(source, 0, baseSize));
      const known = idOf(hashOf(chunksOf(source, baseSize), start.copy()));
      if ([known, known + DELTA].some((name) => existsSync(join(this.folder, name)))) return known;

      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      const isWorthIt =
        base && base.cost + DELTA_COST < size && (this.intact.has(base.id) || this.has(base.id));
      const id = (isWorthIt ? this.keepDelta(source, base, start) : undefined) ?? this.keepWhole(source);
      this.intact.add(id);
      return id;
    });
  }

  has(id: string): boolean {
    return orUndefined(() => idOf(hashOf(this.read(id)))) === id;
  }

  /** `target` must not exist. */
  copyOut(id: string, target: string, mode: number): void {
    withFile(target, "wx", (file) => {
      for (const chunk of this.read(id)) appendFileSync(file, chunk);
      fchmodSync(file, mode);
    });
  }

  private keepWhole(source: number): string {
    const hash = createHash("sha256");
    withFile(this.draft, "w", (copy) => {
      for (const chunk of hashing(chunksOf(source), hash)) appendFileSync(copy, chunk);
    });
    return this.publish(idOf(hash), "");
  }

  /** `start` has hashed as many bytes of the file as `base` has. Undefined if a whole copy is the better choice. */
  private keepDelta(source: number, base: Stored, start: Hash): string | undefined {
    const baseSize = sizeOf(base.pieces);
    const isAppended = idOf(start.copy()) === base.id;
    // The file may be changing, so the id is of the very bytes that are stored.
    const hash = isAppended ? start : createHash("sha256");
    const chunks = hashing(chunksOf(source, isAppended ? baseSize : 0), hash);
    const pieces: Piece[] = isAppended ? [{ offset: 0, length: baseSize }] : [];
    let [offset, cost] = [0, 0];
    withFile(this.draft, "w", (delta) => {
      for (const part of isAppended ? chunks : new Signature(baseSize, this.read(base.id)).diff(chunks))
        if (Buffer.isBuffer(part)) {
          appendFileSync(delta, part);
          addPiece(pieces, { blob: "", offset, length: part.length });
          offset += part.length;
        } else addPiece(pieces, part);
      const parts: DeltaIndex["parts"] = pieces.map((each) => [each.offset, each.length, each.blob === ""]);
      cost = base.cost + DELTA_COST + offset + JSON.stringify(parts).length;
      appendFileSync(delta, storeIndex({ base: base.id, cost, parts }));
    });
    const id = idOf(hash);
    // A delta must never replace a version that its own base may rest on.
    return cost < sizeOf(pieces) && !this.describe(id) ? this.publish(id, DELTA) : undefined;
  }

  private get draft(): string {
    return join(this.folder, "partial");
  }

  private publish(id: string, suffix: string): string {
    renameOver(this.draft, join(this.folder, id + suffix));
    return id;
  }

  /** The content of a version, as far as it is there. */
  private *read(id: string): Generator<Buffer> {
    const chain = new Map<string, readonly Piece[]>();
    for (let next: string | undefined = id; next !== undefined;) {
      const stored: Stored | undefined = chain.has(next) ? undefined : this.describe(next);
      if (!stored) throw new Error(`the run's copy of the file version ${next} is missing or damaged`);
      chain.set(next, stored.pieces);
      next = stored.base;
    }
    for (const { blob = "", offset, length } of flatten([...chain.values()])) {
      const file = openSync(join(this.folder, blob), readFlags());
      try {
        yield* chunksOf(file, offset, offset + length);
      } finally {
        closeSync(file);
      }
    }
  }

  private describe(id: string): Stored | undefined {
    if (!ID.test(id)) return undefined;
    const whole = lstatSync(join(this.folder, id), { throwIfNoEntry: false });
    if (whole?.isFile()) return { id, cost: 0, pieces: [{ blob: id, offset: 0, length: whole.size }] };
    const blob = id + DELTA;
    const index = orUndefined(() =>
      withFile(join(this.folder, blob), readFlags(), (file) =>
        indexIn(fstatSync(file).size, (from, to) => Buffer.concat([...chunksOf(file, from, to)])),
      ),
    );
    if (!index) return undefined;
    const pieces = index.parts.map(([offset, length, isNew]) => ({ offset, length, ...(isNew && { blob }) }));
    return { ...index, id, pieces };
  }
}

/** Neither follows a link nor waits on a pipe. */
export function readFlags(): number {
  return constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
}

/** A chunk is valid only until the next one is read. */
function* chunksOf(file: number, from: number = 0, to: number = Infinity): Generator<Buffer> {
  const chunk = Buffer.allocUnsafe(Math.min(CHUNK, to - from));
  for (
    let at = from, size;
    at < to && (size = readSync(file, chunk, 0, Math.min(CHUNK, to - at), at));
    at += size
  )
    yield chunk.subarray(0, size);
}

function* hashing(chunks: Iterable<Buffer>, hash: Hash): Generator<Buffer> {
  for (const chunk of chunks) yield (hash.update(chunk), chunk);
}

function hashOf(chunks: Iterable<Buffer>, hash: Hash = createHash("sha256")): Hash {
  for (const chunk of chunks) hash.update(chunk);
  return hash;
}

function idOf(hash: Hash): string {
  return hash.digest("hex").slice(0, 32);
}

function withFile<T>(path: string, flags: string | number, use: (file: number) => T): T {
  const file = openSync(path, flags, 0o600);
  try {
    return use(file);
  } finally {
    closeSync(file);
  }
}
