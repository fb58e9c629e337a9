let loading: Promise<typeof import("./index.js")> | undefined;

/** Loaded on demand, so that a bundle whose program never waits holds neither this folder nor its validator. */
export function loadWaits(): Promise<typeof import("./index.js")> | undefined {
  return globalThis.SPEXC_NO_WAITS ? undefined : (loading ??= import("./index.js"));
}
