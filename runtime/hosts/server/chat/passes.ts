import { randomUUID } from "node:crypto";
import { signatureOf } from "../connectors/connector.js";
import { isSameSecret } from "../guard.js";
import { Problem } from "../http.js";

const PREFIX = "pass.";

/**
 * Grants access to one conversation with one chatbot. It is for a visitor's browser, which must never hold the server's
 * token.
 */
export interface Pass {
  readonly bot: string;
  readonly sender: string;
  /** Who the site has verified the visitor to be. */
  readonly user?: string;
  /** In milliseconds. */
  readonly expiresAt: number;
}

export class Passes {
  /** Signed by the token, a pass outlives a restart, and a new token revokes them all. */
  constructor(private readonly key: string = randomUUID()) {}

  write(pass: Pass): string {
    return this.signed(Buffer.from(JSON.stringify(pass)).toString("base64url"));
  }

  /** Undefined if the credential is not a pass. Throws if it is forged or has expired. */
  read(credential: string): Pass | undefined {
    if (!credential.startsWith(PREFIX) || credential === this.key) return undefined;
    const [, content = ""] = credential.split(".");
    if (!this.hasSigned(credential)) throw new Problem(401, "the pass is not this server's");
    const pass: Pass = JSON.parse(Buffer.from(content, "base64url").toString());
    if (Date.now() >= pass.expiresAt) throw new Problem(401, "the pass has expired");
    return pass;
  }

  hasSigned(credential: string): boolean {
    return (
      credential.startsWith(PREFIX) && isSameSecret(credential, this.signed(credential.split(".")[1] ?? ""))
    );
  }

  private signed(content: string): string {
    return `${PREFIX}${content}.${signatureOf(this.key, PREFIX, content)}`;
  }
}
