import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { Store } from "../../../storage/store.js";
import { Problem } from "../http.js";

/** A request is remembered for one to two of these. */
const PERIOD_MS = 15 * 60_000;
const LEFT = ".left";

export interface Ticket {
  /** The same for a request and its retries, and for no other. */
  readonly key: string;
  /** The client has gone with no answer, so its retry may have the key. */
  leave(): Promise<void>;
  /** The request was refused before anything ran. */
  forget(): Promise<void>;
}

/**
 * Tells a client's retry from another person's request in the same words, when neither has an idempotency key. It
 * keeps only digests, in the store, so a retry may come to any replica.
 */
export class Retries {
  private period = 0;

  constructor(
    private readonly store: Store,
    private readonly folder: string,
  ) {}

  /** `isRetry`: the client says that it has sent this request before. */
  async ticketFor(digest: string, isRetry: boolean): Promise<Ticket> {
    const { store } = this;
    const names = await this.namesOf(digest);
    const left = await this.claim(names.filter((name) => name.endsWith(LEFT)));
    // Its answer may be another person's, and to begin again may be to act twice.
    if (!left && isRetry && names.length > 0)
      throw new Problem(
        409,
        "this retry may have been answered already. To have a retry get the first answer, send an `Idempotency-Key`",
      );
    const key = left ?? randomUUID();
    const noteOf = (suffix: string): string =>
      join(this.folder, String(periodNow()), digest, `${key}.${randomUUID()}${suffix}`);
    const seen = noteOf("");
    await store.put(seen, "");
    return { key, leave: () => store.put(noteOf(LEFT), ""), forget: () => store.remove(seen) };
  }

  private async claim(notes: readonly string[]): Promise<string | undefined> {
    for (const note of notes)
      if (await this.store.create(`${note}.taken`, "")) return /([^/\\.]+)\.[^.]+\.left$/.exec(note)?.[1];
    return undefined;
  }

  private async namesOf(digest: string): Promise<string[]> {
    const { store, folder } = this;
    const now = periodNow();
    if (now !== this.period) {
      this.period = now;
      for (const name of await store.list(folder))
        if (Number(name) < now - 1) await store.remove(join(folder, name));
    }
    const folders = [now, now - 1].map((period) => join(folder, String(period), digest));
    const lists = folders.map(async (each) => (await store.list(each)).map((name) => join(each, name)));
    return (await Promise.all(lists)).flat();
  }
}

function periodNow(): number {
  return Math.floor(Date.now() / PERIOD_MS);
}
