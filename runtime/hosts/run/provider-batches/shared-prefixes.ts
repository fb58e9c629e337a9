import { obtain, type CacheMark, type ModelRequest } from "../../../core/index.js";
import { MIN_BATCH_READERS } from "../../../model/cache/limits.js";
import { prefixHash } from "../../../model/cache/prompt-cache.js";
import type { Settling } from "./settling.js";

/** The calls that are ready together and begin alike. */
export interface Readers {
  count: number;
}

interface SharedPrefix {
  readonly mark: CacheMark;
  readonly readers: Readers;
}

const READERS = new WeakMap<Promise<void>, Map<string, Readers>>();

/** Waits for the other calls that are ready, and gives the prefixes that this one shares with any of them. */
export async function sharedPrefixes(
  { cache, messages }: ModelRequest,
  settling: Settling,
): Promise<SharedPrefix[]> {
  const gathered = settling.gather();
  const byHash = obtain(READERS, gathered, () => new Map<string, Readers>());
  const marks = new Map(cache?.marks.map((mark) => [prefixHash(cache, messages, mark), mark]));
  const prefixes = [...marks].map(([hash, mark]) => {
    const readers = obtain(byHash, hash, () => ({ count: 0 }));
    readers.count += 1;
    return { mark, readers };
  });
  await gathered;
  return prefixes.filter(({ readers }) => readers.count > 1);
}

/** Keeps the marks that enough calls of the batch share. A prefix is gone by the next batch. */
export async function withBatchMarks(request: ModelRequest, settling: Settling): Promise<ModelRequest> {
  const { cache } = request;
  const marks = (await sharedPrefixes(request, settling))
    .filter(({ readers }) => readers.count >= MIN_BATCH_READERS)
    .map(({ mark }): CacheMark => ({ ...mark, kind: "shared" }));
  return { ...request, cache: cache && { ...cache, isClosing: false, marks } };
}
