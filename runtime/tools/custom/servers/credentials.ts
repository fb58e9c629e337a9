import { hash } from "node:crypto";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type {
  OAuthDiscoveryState,
  StoredOAuthClientInformation,
  StoredOAuthTokens,
} from "@modelcontextprotocol/client";
import type { Env } from "../../../files/env.js";
import { localStore } from "../../../storage/folder.js";

const LEASE_POLL_MS = 50;

/** What OAuth has given us for one server. */
export interface Credentials {
  client?: StoredOAuthClientInformation;
  tokens?: StoredOAuthTokens;
  discovery?: OAuthDiscoveryState;
}

/** A user's stored credentials for one address. They are outside the project, so no commit or run folder holds them. */
export class Login {
  private readonly folder: string;
  private readonly file: string;

  constructor(url: URL, env: Env) {
    const config = env["XDG_CONFIG_HOME"] || join(env["HOME"] || homedir(), ".config");
    this.folder = join(config, "spexc", "logins", hash("sha256", url.href, "hex").slice(0, 24));
    this.file = join(this.folder, "token.json");
  }

  async load(): Promise<Credentials | undefined> {
    const stored = await localStore.load(this.file);
    try {
      return stored && JSON.parse(stored.toString());
    } catch {
      // The parser's message would quote the tokens.
      throw new Error(`${this.file} is damaged. Run \`spexc login\` on the program again`);
    }
  }

  save(credentials: Credentials): Promise<void> {
    return localStore.put(this.file, JSON.stringify({ format: 1, ...credentials }));
  }

  remove(): Promise<void> {
    return localStore.remove(this.folder);
  }

  /** A refresh token may be valid only once, so runs take turns to use it. */
  async exclusively(action: () => Promise<void>): Promise<void> {
    let lease = await localStore.lease(this.folder);
    for (; !lease; lease = await localStore.lease(this.folder)) await sleep(LEASE_POLL_MS);
    await action().finally(() => lease.release());
  }
}
