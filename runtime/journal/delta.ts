/** Describes content by what it shares with an older version, with the rsync algorithm. Neither is held in memory. */

import { hash } from "node:crypto";

const MIN_BLOCK = 256;
const FACTOR = 0x01_00_01_93;
const FILTER_BITS = 20;

/** Bytes of the `blob` with this name, or else of the older version. */
export interface Piece {
  readonly blob?: string;
  readonly offset: number;
  readonly length: number;
}

/** The hashes of a version's blocks, which are enough to find those blocks in other content. */
export class Signature {
  private readonly blockSize: number;
  private readonly digests: string[] = [];
  private readonly blocks = new Map<string, number>();
  private readonly sums = new Set<number>();
  /** Rules out most sums faster than the set can. */
  private readonly filter = new Uint8Array(1 << FILTER_BITS);
  /** What the first byte of a block is multiplied by, once the block has moved past it. */
  private readonly weight: number = 1;

  constructor(size: number, chunks: Iterable<Buffer>) {
    const blockSize = (this.blockSize = Math.max(MIN_BLOCK, Math.ceil(Math.sqrt(size) / 2)));
    for (let count = 0; count < blockSize; count += 1) this.weight = Math.imul(this.weight, FACTOR);
    let rest: Buffer = Buffer.alloc(0);
    for (const chunk of chunks)
      for (rest = Buffer.concat([rest, chunk]); rest.length >= blockSize; rest = rest.subarray(blockSize)) {
        const [sum, digest] = [this.sumOf(rest), this.digestAt(rest, 0)];
        if (!this.blocks.has(digest)) this.blocks.set(digest, this.digests.length);
        this.digests.push(digest);
        this.sums.add(sum);
        this.filter[sum >>> (32 - FILTER_BITS)] = 1;
      }
  }

  /** The content in order, as pieces of the older version and new bytes. */
  *diff(chunks: Iterable<Buffer>): Generator<Piece | Buffer> {
    const { blockSize } = this;
    let rest: Buffer = Buffer.alloc(0);
    let expected = 0;
    for (const chunk of chunks)
      for (rest = Buffer.concat([rest, chunk]); rest.length >= blockSize;) {
        // Among equal blocks, the one that follows the last match keeps the pieces few.
        const [at, block] =
          this.digestAt(rest, 0) === this.digests[expected] ? [0, expected] : this.find(rest);
        if (at > 0) yield rest.subarray(0, at);
        rest = rest.subarray(block === undefined ? at : at + blockSize);
        if (block === undefined) continue;
        yield { offset: block * blockSize, length: blockSize };
        expected = block + 1;
      }
    if (rest.length > 0) yield rest;
  }

  /** Where the first known block starts, or else the first place where a block does not fit. */
  private find(bytes: Buffer): [at: number, block?: number] {
    const { blockSize, filter, weight } = this;
    const last = bytes.length - blockSize;
    for (let at = 0, sum = this.sumOf(bytes); ; at += 1) {
      const isLikely = filter[sum >>> (32 - FILTER_BITS)] === 1 && this.sums.has(sum);
      const block = isLikely ? this.blocks.get(this.digestAt(bytes, at)) : undefined;
      if (block !== undefined) return [at, block];
      if (at === last) return [at + 1];
      sum = (Math.imul(sum, FACTOR) + (bytes[at + blockSize] ?? 0) - Math.imul(bytes[at] ?? 0, weight)) | 0;
    }
  }

  /** A rolling hash of the first block. */
  private sumOf(bytes: Buffer): number {
    let sum = 0;
    for (let at = 0; at < this.blockSize; at += 1) sum = (Math.imul(sum, FACTOR) + (bytes[at] ?? 0)) | 0;
    return sum;
  }

  private digestAt(bytes: Buffer, at: number): string {
    return hash("sha256", bytes.subarray(at, at + this.blockSize), "base64");
  }
}

/** Adds a piece, and joins it to the last one if it continues that. */
export function addPiece(pieces: Piece[], piece: Piece): void {
  const last = pieces.at(-1);
  if (last && last.blob === piece.blob && last.offset + last.length === piece.offset)
    pieces[pieces.length - 1] = { ...last, length: last.length + piece.length };
  else pieces.push(piece);
}

export function sizeOf(pieces: readonly Piece[]): number {
  return pieces.reduce((size, { length }) => size + length, 0);
}

/** One list for a chain of versions, newest first. Halving the chain keeps the work from growing with its square. */
export function flatten(chain: readonly (readonly Piece[])[]): readonly Piece[] {
  if (chain.length <= 1) return chain[0] ?? [];
  const middle = chain.length >> 1;
  const older = flatten(chain.slice(middle));
  let size = 0;
  const ends = older.map(({ length }) => (size += length));
  const pieces: Piece[] = [];
  for (const piece of flatten(chain.slice(0, middle))) {
    if (piece.blob !== undefined) addPiece(pieces, piece);
    else
      for (
        let at = piece.offset, end = at + piece.length, index = firstAbove(ends, at);
        at < end;
        index += 1
      ) {
        const [source, sourceEnd = 0] = [older[index], ends[index]];
        if (!source) break;
        const length = Math.min(end, sourceEnd) - at;
        addPiece(pieces, {
          blob: source.blob,
          offset: source.offset + source.length - (sourceEnd - at),
          length,
        });
        at += length;
      }
  }
  return pieces;
}

function firstAbove(sorted: readonly number[], value: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] ?? 0) > value) high = middle;
    else low = middle + 1;
  }
  return low;
}
