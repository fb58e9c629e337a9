let loading: Promise<typeof import("./index.js")> | undefined;

/** Loaded on demand, so that a bundle whose program has no isolated call leaves this folder out. */
export function loadChildren(): Promise<typeof import("./index.js")> | undefined {
  return globalThis.SPEXC_NO_CHILDREN ? undefined : (loading ??= import("./index.js"));
}
