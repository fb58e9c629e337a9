import { messageOf } from "../core/index.js";
import type { Tokens } from "./exchanges.js";
import { ProxyError } from "./proxy.js";

/**
 * - `transient` and `rate-limit` may be temporary, so the request is sent again.
 * - `overflow`, `no-model` and `rejected` would happen again for the same request.
 * - `credit`, `key` and `setup` would happen for every request, until the user acts.
 */
export type FailureKind =
  "transient" | "rate-limit" | "overflow" | "no-model" | "rejected" | "credit" | "key" | "setup";

/** A request that got no reply. */
export class RequestFailure extends Error {
  override readonly name = "RequestFailure";
  /** What is known of the tokens of a reply that broke off. */
  declare tokens?: Partial<Tokens>;

  constructor(
    readonly kind: FailureKind,
    message: string,
    /** `serverText` is all that the server said of the cause: the field, the code and the message. */
    readonly details: { waitMs?: number; serverText?: string; status?: number } = {},
  ) {
    super(message);
  }

  /** A protocol that is loaded from the installed package has its own copy of this class. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof Error && value.name === "RequestFailure";
  }
}

export function connectionFailure(error: unknown): RequestFailure {
  if (error instanceof ProxyError) return new RequestFailure("setup", error.message);
  const code = error instanceof Error && "code" in error ? String(error.code) : "";
  const reason = messageOf(error) || code;
  if (/CERT|UNABLE_TO_VERIFY/.test(code))
    return new RequestFailure(
      "setup",
      `its certificate is not trusted (${reason}). To trust your own authority, set NODE_EXTRA_CA_CERTS`,
    );
  // Node's own codes start with ERR_, and most of those say that the request could never be sent.
  const isPermanent = /^(ERR_INVALID|ERR_SSL|EPROTO)/.test(code);
  return new RequestFailure(isPermanent ? "setup" : "transient", `the connection failed (${reason.trim()})`);
}
