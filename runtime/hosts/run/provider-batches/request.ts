import type { BatchPlace, BatchRecord } from "../../../journal/entries.js";
import type { Pieces } from "../../../model/http.js";
import type { BatchApi, Submission } from "../../../model/protocols/batch-api.js";

/** A run whose calls go in batches. */
export interface Member {
  /** Resolves once the record is durable. */
  record(record: Omit<BatchRecord, "kind">): Promise<void>;
  /** Says how to reach a batch that is being read. */
  noteRead(token: string, open: () => BatchApi): void;
  notify(message: string): void;
}

export interface BatchedRequest {
  readonly member: Member;
  /** Names the call in its run's journal. */
  readonly name: string;
  readonly model: string;
  /** Requests can share a batch if this is the same. */
  readonly group: string;
  /** How often a provider that cannot say where a batch is gets asked again. */
  readonly retries: number;
  open(signal?: AbortSignal): BatchApi;
  /** Absent if only the cost of an earlier request is wanted, which is never sent again. */
  readonly content?: Content;
}

interface Content {
  readonly cap: number | undefined;
  readonly origin: Origin;
  line(api: BatchApi, id: string): Pieces;
  throwIfCancelled(): void;
}

type Origin = Pick<BatchRecord, "model" | "protocol">;

/** It has no id if the provider's answer never reached the journal. */
export interface Sent extends Submission, Origin {
  id?: string;
  /** An earlier process has stopped because the provider did not know the id. */
  isMissing?: boolean;
  /** When this process lost that answer, in milliseconds since 1970. */
  lostAt?: number;
}

/** Where a request is. */
export interface Ticket {
  readonly sent: Sent;
  readonly index: number;
  /** The cap on its output, if a budget has set one. */
  readonly cap?: number;
}

export function placeOf(name: string, index: number, cap: number | undefined): BatchPlace {
  return cap === undefined ? [name, index] : [name, index, cap];
}

/** A request and the call that waits for its reply. */
export interface Waiter {
  readonly request: BatchedRequest;
  /** Absent until it is sent. */
  ticket?: Ticket;
  resolve(body: unknown): void;
  reject(error: unknown): void;
}
