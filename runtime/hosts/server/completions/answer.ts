import type { Spend } from "../../../journal/history.js";
import type { SentText } from "../../streaming/sent-text.js";
import { Problem } from "../http.js";

export interface Answer {
  readonly text: string;
  readonly spend: Spend;
}

/** What a program needs to answer one request. */
export interface Exchange {
  readonly sent: SentText;
  /** Fires when the client has gone. */
  readonly signal: AbortSignal;
  /** Tells this request from all others but its own retries. */
  readonly key: () => Promise<string>;
  /** The client has sent an idempotency key, and so says itself which requests are new. */
  readonly hasOwnKey: boolean;
  /** For a request that cannot be told from a regeneration. */
  readonly guard: (attempt: Attempt) => Promise<Answer>;
}

/** One way to answer a request: a new run, or a new conversation. */
export interface Attempt {
  readonly key: string;
  readonly make: () => Promise<Answer>;
  /** Whether the attempt with a key has had a side effect, or waits to have one. Undefined until that is known. */
  readonly hasActed: (key: string) => Promise<boolean | undefined>;
}

/** The program has run, so a client must not try again by itself. */
export class Unanswered extends Problem {}

/** Whether the request was turned away before anything ran. A call that a worker has not answered stays queued. */
export function isRefusal(error: unknown): boolean {
  return error instanceof Problem && !(error instanceof Unanswered) && error.status < 500;
}
