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
}

/** The program has run, so a client must not try again by itself. */
export class Unanswered extends Problem {}
