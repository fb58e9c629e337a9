import { hash, randomUUID } from "node:crypto";
import { RENEWALS_PER_LEASE } from "../remote.js";
import type { Lease } from "../store.js";
import type { Answer, Bucket } from "./bucket.js";

/** The server's times are in whole seconds. */
const ROUNDING_MS = 1000;

/** A lease is an object that its holder keeps rewriting. Each write is conditional on the one before. */
export class Leases {
  private readonly lifeMs: number;

  constructor(
    private readonly bucket: Bucket,
    seconds: number,
  ) {
    this.lifeMs = seconds * 1000;
  }

  async take(key: string): Promise<Lease | undefined> {
    const name = nameOf(key);
    const found = await this.bucket.read("GET", name);
    if (found && this.isLive(found)) return undefined;
    const writtenAt = Date.now();
    const condition = found ? { "if-match": found.headers.etag ?? "" } : ({ "if-none-match": "*" } as const);
    const etag = await this.bucket.write(name, randomUUID(), condition);
    return etag === undefined ? undefined : this.hold(name, etag, writtenAt);
  }

  async isTaken(key: string): Promise<boolean> {
    const found = await this.bucket.read("GET", nameOf(key));
    return found !== undefined && this.isLive(found);
  }

  /** Both times are the server's, so the clocks of instances need not agree. */
  private isLive({ headers }: Answer): boolean {
    const age = Date.parse(headers.date ?? "") - Date.parse(headers["last-modified"] ?? "");
    return !(age >= this.lifeMs + ROUNDING_MS);
  }

  private hold(name: string, first: string, writtenAt: number): Lease {
    /** Absent once the lease is lost or released. */
    let etag: string | undefined = first;
    let renewing: Promise<void> | undefined;
    const renew = async (): Promise<void> => {
      const startedAt = Date.now();
      etag &&= await this.bucket.write(name, randomUUID(), { "if-match": etag });
      writtenAt = startedAt;
    };
    const timer = setInterval(() => {
      renewing ??= renew()
        .catch(() => {})
        .finally(() => (renewing = undefined));
    }, this.lifeMs / RENEWALS_PER_LEASE).unref();
    return {
      // Not every server has a conditional delete, so only a lease that cannot have expired is deleted.
      release: async () => {
        clearInterval(timer);
        await renewing;
        if (Date.now() - writtenAt > this.lifeMs / 2) await renew();
        if (etag === undefined) return;
        etag = undefined;
        await this.bucket.deleteOnce(name);
      },
    };
  }
}

/** Apart from the key's own objects, which may be listed or removed while it is leased. */
function nameOf(key: string): string {
  return `.leases/${hash("sha256", key).slice(0, 32)}`;
}
