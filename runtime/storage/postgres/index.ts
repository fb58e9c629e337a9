import { randomUUID } from "node:crypto";
import type { StoreOptions } from "../open.js";
import { ChunkedLog, portableKey, prefixBelow, RENEWALS_PER_LEASE } from "../remote.js";
import { CONFLICT, type AppendLog, type Lease, type Store } from "../store.js";
import { Database } from "./database.js";
import { Leases } from "./leases.js";

const CONNECTIONS = 8;
const TIMEOUT_MS = 120_000;
/** The driver reads each column through a string, whose length is limited. */
const SLICE_BYTES = 2 ** 26;

/** The statements run as one transaction. Without the lock, two that create the same table at once would conflict. */
const SCHEMA = `
  select pg_advisory_xact_lock(hashtext('spexc'));
  create table if not exists spexc_store (
    key text collate "C" not null,
    start bigint not null,
    bytes bytea not null,
    writer uuid not null,
    modified timestamptz not null default now(),
    primary key (key, start)
  );
  create table if not exists spexc_leases (
    key text collate "C" primary key,
    token uuid not null,
    expires timestamptz not null
  )`;

export async function openPostgres(url: string, options: Required<StoreOptions>): Promise<Store> {
  const database = new Database(url, options.env, CONNECTIONS, TIMEOUT_MS);
  // A role that may not create tables can still use them.
  const found = await database.queryOnce("select 1 where to_regclass('spexc_leases') is not null");
  if (found.length === 0) await database.query(SCHEMA);
  // A connection that has stopped answering must be replaced before the leases expire.
  const renewals = new Database(url, options.env, 1, (options.leaseSeconds * 1000) / RENEWALS_PER_LEASE);
  const leases = new Leases(database, renewals, options.leaseSeconds);
  return new PostgresStore(database, leases, options.localFolder);
}

/** A value is a row, and each flush of a log adds a row at the offset where it starts. Two writers cannot both add it. */
class PostgresStore implements Store {
  readonly location: string;

  constructor(
    private readonly database: Database,
    private readonly leases: Leases,
    readonly localFolder: string,
  ) {
    this.location = database.location;
  }

  async load(key: string, from: number = 0): Promise<Buffer | undefined> {
    const rows = await this.database.query<{ slice: Buffer }>(
      `select substring(bytes from skipped + 1 for ${SLICE_BYTES}) as slice
       from spexc_store, generate_series(greatest(0, $2 - start)::int, octet_length(bytes), ${SLICE_BYTES}) as skipped
       where key = $1 order by start, skipped`,
      [portableKey(key), from],
    );
    if (rows.length > 0) return Buffer.concat(rows.map(({ slice }) => slice));
    return from > 0 && (await this.stat(key)) ? Buffer.of() : undefined;
  }

  async stat(key: string): ReturnType<Store["stat"]> {
    const [last] = await this.database.query<{ size: number; modifiedAt: number }>(
      `select (start + octet_length(bytes))::float8 as size, date_part('epoch', modified) * 1000 as "modifiedAt"
       from spexc_store where key = $1 order by start desc limit 1`,
      [portableKey(key)],
    );
    return last;
  }

  async put(key: string, bytes: string | Uint8Array): Promise<void> {
    await this.database.query(
      `with appended as (delete from spexc_store where key = $1 and start > 0)
       insert into spexc_store values ($1, 0, $2, $3)
       on conflict (key, start) do update set bytes = excluded.bytes, writer = excluded.writer, modified = now()`,
      [portableKey(key), Buffer.from(bytes), randomUUID()],
    );
  }

  create(key: string, bytes: string | Uint8Array): Promise<boolean> {
    return this.insert(key, 0, Buffer.from(bytes));
  }

  async remove(key: string): Promise<void> {
    await this.database.query(`delete from spexc_store where key >= $1 and key < $2 or key = $3`, [
      ...rangeBelow(key),
      portableKey(key),
    ]);
  }

  /** It reads one entry of the index for each name, and skips the keys below that name. */
  async list(key: string): Promise<string[]> {
    const firstFrom = (bound: string): string =>
      `select substr(min(key), length($1) + 1) from spexc_store where key >= ${bound} and key < $2`;
    const after = `case when rest like '%/%' then split_part(rest, '/', 1) || '0' else rest || chr(1) end`;
    const rows = await this.database.query<{ name: string }>(
      `with recursive found (rest) as (
         ${firstFrom("$1")} union all select (${firstFrom(`$1 || ${after}`)}) from found where rest is not null
       ) select distinct split_part(rest, '/', 1) as name from found where rest is not null`,
      rangeBelow(key),
    );
    return rows.map(({ name }) => name).toSorted();
  }

  async openLog(key: string, size: number): Promise<AppendLog> {
    if ((await this.stat(key))?.size !== size) throw new Error(CONFLICT);
    return new ChunkedLog(async (chunk) => {
      const start = size;
      size += chunk.length;
      return await this.insert(key, start, chunk, true);
    });
  }

  async lease(key: string): Promise<Lease | undefined> {
    return await this.leases.take(portableKey(key));
  }

  async isLeased(key: string): Promise<boolean> {
    return await this.leases.isTaken(portableKey(key));
  }

  /** By `writer`, a statement that is sent again finds its own row. An append replaces an empty row, and needs the log to exist. */
  private async insert(key: string, start: number, bytes: Buffer, isAppend = false): Promise<boolean> {
    const rows = await this.database.query(
      `insert into spexc_store as old select $1::text, $2, $3, $4
       where not $5 or exists (select from spexc_store where key = $1 and start = 0)
       on conflict (key, start) do update set bytes = excluded.bytes, writer = excluded.writer, modified = now()
       where old.writer = excluded.writer or $5 and old.bytes = ''
       returning 1`,
      [portableKey(key), start, bytes, randomUUID(), isAppend],
    );
    return rows.length > 0;
  }
}

function rangeBelow(key: string): [from: string, to: string] {
  const prefix = prefixBelow(key);
  return [prefix, `${prefix}\u{10FFFF}`];
}
