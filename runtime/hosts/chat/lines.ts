/** A conversation as its user sees it. The chat page shares this file, so it imports nothing. */

export const MAX_MESSAGE_LENGTH = 16_000;

export interface Line {
  readonly id: string;
  /** A `person` is one to whom the conversation was handed over. */
  readonly from: "user" | "bot" | "person";
  readonly text: string;
  /** The id that a user's message was sent with. */
  readonly messageId?: string;
}

export interface History {
  /** Oldest first. Of a conversation that a policy has closed, only the last replies are left. */
  readonly lines: readonly Line[];
  /** Whether `lines` are only those after the line that the caller named. */
  readonly isContinuation: boolean;
  /** `answering` lasts from a turn's start until it ends or pauses. */
  readonly status: "new" | "answering" | "ready" | "closed";
}

/** A history as the server gives it. */
export interface LiveHistory extends History {
  /** Differs for each sender. */
  readonly conversation: string;
  /** The reply that is being written. It is for display: only `lines` count. */
  readonly partial?: string;
  /** Changes when anything else here does. */
  readonly version: string;
}
