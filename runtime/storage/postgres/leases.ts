import { randomUUID } from "node:crypto";
import { RENEWALS_PER_LEASE } from "../remote.js";
import type { Lease } from "../store.js";
import type { Database } from "./database.js";

/**
 * A lease is a row that expires by the server's clock. An advisory lock would end with a dropped connection, would pass
 * to other clients behind a pooler, and takes shared memory that a few thousand runs use up.
 */
export class Leases {
  /** The key of each lease that this process holds, by its token. */
  private readonly held = new Map<string, string>();
  private isRenewing = false;

  /** `renewals` has a connection of its own, so that it never waits behind the runs' writes. */
  constructor(
    private readonly database: Database,
    private readonly renewals: Database,
    private readonly seconds: number,
  ) {}

  async take(key: string): Promise<Lease | undefined> {
    const token = randomUUID();
    const taken = await this.database.query(
      `insert into spexc_leases as lease values ($1, $2, now() + make_interval(secs => $3))
       on conflict (key) do update set token = excluded.token, expires = excluded.expires
       where lease.expires < now() or lease.token = excluded.token
       returning 1`,
      [key, token, this.seconds],
    );
    if (taken.length === 0) return undefined;
    this.held.set(token, key);
    this.renewLater();
    return {
      release: async () => {
        if (!this.held.delete(token)) return;
        await this.database.query("delete from spexc_leases where key = $1 and token = $2", [key, token]);
      },
    };
  }

  async isTaken(key: string): Promise<boolean> {
    const text = "select 1 from spexc_leases where key = $1 and expires >= now()";
    return (await this.database.query(text, [key])).length > 0;
  }

  private renewLater(): void {
    if (this.held.size === 0 || this.isRenewing) return;
    this.isRenewing = true;
    setTimeout(() => void this.renew(), (this.seconds * 1000) / RENEWALS_PER_LEASE).unref();
  }

  /** If it keeps failing, the leases expire, and the conditional append stops their runs. */
  private async renew(): Promise<void> {
    await this.renewals
      .query(
        `update spexc_leases set expires = now() + make_interval(secs => $3)
         where (key, token) in (select * from unnest($1::text[], $2::uuid[]))`,
        [[...this.held.values()], [...this.held.keys()], this.seconds],
      )
      .catch(() => {});
    this.isRenewing = false;
    this.renewLater();
  }
}
