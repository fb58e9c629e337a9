import type { Route } from "../route.js";

const CACHES_FROM_4096 = /claude-(haiku-4|opus-4[.-][56])/;

/** The calls of a batch run in any order. With this many, a mark pays even if only three in ten of the later ones hit. */
export const MIN_BATCH_READERS = 4;

/** The shortest prefix that is cached. */
export function minCachedAt({ name, quirks }: Route): number {
  if (quirks.cache === "none") return Infinity;
  return CACHES_FROM_4096.test(name) ? 4096 : 1024;
}
