import { obtain, type CacheMark, type ModelRequest } from "../../../core/index.js";
import { prefixHash } from "../../../model/cache/prompt-cache.js";
import type { Settling } from "./settling.js";

/** The calls of a batch run in any order. With this many, a mark pays even if only three in ten of the later ones hit. */
const MIN_READERS = 4;

/** How many of the calls that are ready together have each prefix. */
const READERS = new WeakMap<Promise<void>, Map<string, number>>();

/** Waits for the other calls of the batch, and keeps the marks that they share. A prefix is gone by the next batch. */
export async function withBatchMarks(request: ModelRequest, settling: Settling): Promise<ModelRequest> {
  const { cache, messages } = request;
  const gathered = settling.gather();
  const readers = obtain(READERS, gathered, () => new Map<string, number>());
  const prefixes = new Map<string, CacheMark>();
  for (const mark of cache?.marks ?? [])
    prefixes.set(prefixHash(cache!, messages, mark), { ...mark, kind: "shared" });
  for (const hash of prefixes.keys()) readers.set(hash, (readers.get(hash) ?? 0) + 1);
  await gathered;
  const marks = [...prefixes].flatMap(([hash, mark]) => (readers.get(hash)! >= MIN_READERS ? mark : []));
  return { ...request, cache: cache && { ...cache, isClosing: false, marks } };
}
