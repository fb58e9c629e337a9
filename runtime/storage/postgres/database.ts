import pLimit from "p-limit";
import { DatabaseError, Pool, type QueryResultRow } from "pg";
import { messageOf } from "../../core/index.js";
import type { Env } from "../../files/env.js";
import { UsageError } from "../../files/usage-error.js";
import { withRetries } from "../remote.js";

/** The SQLSTATE codes of a lost connection, a deadlock, too many connections, and a server that stops or starts. */
const TRANSIENT = /^(08|40|53300|57P0[1-3])/;

/** Connections that keep no state between statements, so a pooler may stand between them and the server. */
export class Database {
  /** The address without its password. */
  readonly location: string;
  private readonly pool: Pool;
  /** Statements wait here, since the pool's time limit for connecting would also apply to its own queue. */
  private readonly limit;

  constructor(url: string, env: Env, connections: number, timeoutMs: number) {
    this.location = withoutSecrets(url);
    this.limit = pLimit(connections);
    this.pool = new Pool({
      connectionString: withPassword(url, env["PGPASSWORD"]),
      max: connections,
      fallback_application_name: "spexc",
      allowExitOnIdle: true,
      keepAlive: true,
      connectionTimeoutMillis: 15_000,
      query_timeout: timeoutMs,
    });
    // The pool replaces an idle connection that was dropped.
    this.pool.on("error", () => {});
  }

  /** A statement must be idempotent: it is sent again if its connection is lost. */
  query<Row extends QueryResultRow>(text: string, values?: unknown[]): Promise<Row[]> {
    return this.explained(withRetries(() => this.send<Row>(text, values), isTransient));
  }

  /** For the first statement, so that a wrong address is reported at once. */
  queryOnce<Row extends QueryResultRow>(text: string): Promise<Row[]> {
    return this.explained(this.send<Row>(text));
  }

  private send<Row extends QueryResultRow>(text: string, values?: unknown[]): Promise<Row[]> {
    return this.limit(async () => (await this.pool.query<Row>(text, values)).rows);
  }

  private explained<T>(result: Promise<T>): Promise<T> {
    return result.catch((error: unknown) => {
      const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error);
      throw new Error(`cannot use the store ${this.location}: ${reason}`, { cause: error });
    });
  }
}

function isTransient(error: unknown): boolean {
  return !(error instanceof DatabaseError) || TRANSIENT.test(error.code ?? "");
}

function withoutSecrets(address: string): string {
  // A socket's address may have a user and no host, which is not a URL.
  const url = URL.parse(address) ?? URL.parse(address.replace("@/", "@localhost/"));
  // An `@` after the host shows that a password was taken for the port and the path.
  if (
    !url ||
    (url.pathname + url.hash).includes("@") ||
    (!url.username && url.pathname === "" && url.search.includes("@"))
  )
    throw new UsageError(
      "the store's postgres:// address is not valid. In a password, write / as %2F, # as %23 and ? as %3F",
    );
  url.password = "";
  for (const name of new Set(url.searchParams.keys()))
    if (/pass|pwd/i.test(name)) url.searchParams.delete(name);
  return url.href;
}

/** The driver would look for the variable only in the process's own environment. */
function withPassword(address: string, password: string | undefined): string {
  if (!password || /^[^/]*\/\/[^/:]*:[^/]+@|[?&]password=/.test(address)) return address;
  return `${address}${address.includes("?") ? "&" : "?"}password=${encodeURIComponent(password)}`;
}
