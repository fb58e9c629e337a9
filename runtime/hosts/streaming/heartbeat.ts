/** Proxies close a connection that stays silent for long. */
export const HEARTBEAT_MS = 15_000;
