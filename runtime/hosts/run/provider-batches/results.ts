/** Reads a batch at its provider. */

import { connectionFailure, RequestFailure } from "../../../model/failures.js";
import { QueueFull, type BatchApi } from "../../../model/protocols/batch-api.js";
import { pause } from "../../../model/time.js";
import type { Sent, Waiter } from "./request.js";

export const FIRST_POLL_MS = 250;
export const MAX_POLL_MS = 60_000;
/** How long a provider may take to list a batch whose submission got no answer. */
const LISTING_MS = 120_000;
const LIFETIME_MS = 24 * 3_600_000;

/** In milliseconds since 1970. */
export function dueAt({ date }: Sent): number {
  return Date.parse(date) + LIFETIME_MS;
}

/** If so, an outage of its provider delays nothing, and is waited out. */
export function mayStillRun(sent: Sent): boolean {
  return sent.id !== undefined && Date.now() < dueAt(sent);
}

export function backoffMs(failures: number): number {
  return Math.min(2 * FIRST_POLL_MS * 2 ** failures, MAX_POLL_MS);
}

/** One answer does not show that a batch is gone, or that it cannot be reached. */
export async function withRetries<T>(
  read: () => Promise<T>,
  sent: Sent,
  retries: number,
  stop: AbortSignal,
): Promise<T> {
  for (let failures = 0; ; failures += 1) {
    try {
      return await read();
    } catch (error) {
      if (error instanceof QueueFull || failures >= retries) throw error;
      const failure = failureIn(error);
      if (failure.details.status !== 404 && !(isTemporary(failure) && !mayStillRun(sent))) throw error;
    }
    await pause(backoffMs(failures), stop);
  }
}

/** Takes each call that has a result out of `left`. Returns whether the batch has ended. */
export async function readResults(
  api: BatchApi,
  sent: Sent,
  left: Map<string, Waiter>,
  failures: Map<Waiter, RequestFailure>,
): Promise<boolean> {
  let hasEnded = true;
  for (const id of sent.id === undefined ? await api.find(sent) : [sent.id]) {
    const results = await api.results(id, sent);
    hasEnded &&= results !== undefined;
    for await (const result of results ?? []) {
      if (!result.id.startsWith(sent.token)) break;
      sent.id = id;
      const waiter = left.get(result.id);
      left.delete(result.id);
      if (!waiter) continue;
      // Each run of an evaluation has its own record of the batch.
      waiter.ticket!.sent.id = id;
      if ("body" in result) waiter.resolve(result.body);
      else failures.set(waiter, result.failure);
      // The last reply stops the queue, and with it the download.
      if (left.size === 0) break;
    }
    if (results && sent.id === id) return true;
  }
  return hasEnded && Date.now() > (sent.lostAt ?? Date.parse(sent.date)) + LISTING_MS;
}

/** A client wraps the error of a connection in one of its own. */
export function failureIn(error: unknown): RequestFailure {
  if (error instanceof RequestFailure) return error;
  return connectionFailure((error instanceof Error && error.cause) || error);
}

export function isTemporary({ kind }: RequestFailure): boolean {
  return kind === "transient" || kind === "rate-limit";
}
