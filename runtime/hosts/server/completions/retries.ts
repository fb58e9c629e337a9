import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { Store } from "../../../storage/store.js";
import { Problem } from "../http.js";
import { Unanswered } from "./answer.js";
import { Notes } from "./notes.js";

const [TICKET_MS, KEY_MS] = [15 * 60_000, 30 * 24 * 3_600_000];
const LEFT = ".left";

export interface Ticket {
  /** The same for a request and its retries, and for no other. */
  readonly key: string;
  /** The client has gone with no answer, so its retry may have the key. */
  leave(): Promise<void>;
  /** The request was refused before anything ran. */
  forget(): Promise<void>;
}

/** Tells a client's retry from any other request. */
export class Retries {
  private readonly tickets: Notes;
  private readonly keys: Notes;

  constructor(
    private readonly store: Store,
    folder: string,
  ) {
    this.tickets = new Notes(store, join(folder, "tickets"), TICKET_MS);
    this.keys = new Notes(store, join(folder, "keys"), KEY_MS);
  }

  /** Throws if the idempotency key has come with another request. */
  async checkKey(key: string, digest: string): Promise<void> {
    const [note = this.keys.keyOf(key, "request")] = await this.keys.list(key);
    if (!(await this.store.create(note, digest)) && String(await this.store.load(note)) !== digest)
      throw new Unanswered(409, "this `Idempotency-Key` has been used for another request");
  }

  /** For a request with no idempotency key. `isRetry`: the client says that it has sent it before. */
  async ticketFor(digest: string, isRetry: boolean): Promise<Ticket> {
    const { store } = this;
    const names = await this.tickets.list(digest);
    const left = await this.claim(names.filter((name) => name.endsWith(LEFT)));
    // Its answer may be another person's, and to begin again may be to act twice.
    if (!left && isRetry && names.length > 0)
      throw new Problem(
        409,
        "this retry may have been answered already. To have a retry get the first answer, send an `Idempotency-Key`",
      );
    const key = left ?? randomUUID();
    const noteOf = (suffix: string): string => this.tickets.keyOf(digest, `${key}.${randomUUID()}${suffix}`);
    const seen = noteOf("");
    await store.put(seen, "");
    return { key, leave: () => store.put(noteOf(LEFT), ""), forget: () => store.remove(seen) };
  }

  private async claim(notes: readonly string[]): Promise<string | undefined> {
    for (const note of notes)
      if (await this.store.create(`${note}.taken`, "")) return /([^/\\.]+)\.[^.]+\.left$/.exec(note)?.[1];
    return undefined;
  }
}
