/** What the stores across a network have in common. */

import { setTimeout as sleep } from "node:timers/promises";
import { UsageError } from "../files/usage-error.js";
import { CONFLICT, type AppendLog } from "./store.js";

const MAX_TRIES = 7;
/** A lease outlasts this many renewals, so one or two may fail. */
export const RENEWALS_PER_LEASE = 4;

/** The same on every system: names with `/` between them. */
export function portableKey(key: string): string {
  const names = key.split(/[\\/]/).filter((name) => name !== "" && name !== ".");
  if (names.includes("..")) throw new UsageError(`${key} is outside the store`);
  return names.join("/");
}

/** What every key below this one starts with. */
export function prefixBelow(key: string): string {
  const portable = portableKey(key);
  return portable && `${portable}/`;
}

/** Tries for about 13 s, which is enough for a server to restart. */
export async function withRetries<T>(
  action: (isRetry: boolean) => Promise<T>,
  isTransient: (error: unknown) => boolean,
): Promise<T> {
  for (let tries = 1; ; tries += 1) {
    try {
      return await action(tries > 1);
    } catch (error) {
      if (tries === MAX_TRIES || !isTransient(error)) throw error;
    }
    await sleep(100 * 2 ** tries);
  }
}

/** Writes lines as chunks, one chunk at a time. The lines that arrive during a write share the next. */
export class ChunkedLog implements AppendLog {
  private readonly buffered: Uint8Array[] = [];
  /** Once it has failed, no later chunk is written. */
  private written = Promise.resolve();

  /** `createNext` returns false if another writer has made that chunk. */
  constructor(private readonly createNext: (chunk: Buffer) => Promise<boolean>) {}

  /** The write starts without a flush, so that a killed process loses as little as it can. */
  append(line: Uint8Array): void {
    if (this.buffered.push(line) > 1) return;
    this.written = this.written.then(() => this.writeBuffered());
    this.written.catch(() => {});
  }

  flush(): Promise<void> {
    return this.written;
  }

  async close(): Promise<void> {
    await this.written.catch(() => {});
  }

  private async writeBuffered(): Promise<void> {
    await new Promise(setImmediate);
    if (!(await this.createNext(Buffer.concat(this.buffered.splice(0))))) throw new Error(CONFLICT);
  }
}
