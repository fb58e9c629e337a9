/**
 * The wake-up service: durable timers, for runs, conversations and anything else with an id. A timer is one key,
 * `<hour>/<second>/<millisecond>-<hash of the id>`, so only those that are due are ever read, and none is kept in memory.
 */

import { hash } from "node:crypto";
import { dirname, join } from "node:path";
import type { Store } from "../storage/store.js";
import { pass } from "./waits/time.js";

const [SECOND, HOUR] = [1000, 3_600_000];
/** The length of time that each level of keys covers. */
const LEVELS = [HOUR, SECOND, 1];
const RETRY_MS = 60_000;
/** A level is removed once it is empty and this old. Nobody writes to one that old, unless two clocks differ by more. */
const KEPT_MS = 60_000;

/**
 * Acts on a timer that is due, at least once. It must find out for itself whether there is still something to do, since
 * timers are never cancelled. If it returns false or throws, it is called again a minute later.
 */
export type Fire = (id: string) => Promise<boolean>;

export interface Firing {
  readonly fire: Fire;
  readonly onError: (error: unknown) => void;
  /** How many timers fire at a time. */
  readonly width?: number;
}

export class Timers {
  private readonly firing = new Map<string, Promise<void>>();
  /** When each timer that has failed is tried again. */
  private readonly retries = new Map<string, number>();
  private alarm = new AbortController();
  private watching: Promise<void> | undefined;
  private isClosed = false;
  /** Ends a wait for one of the timers that are firing. */
  private onFired = (): void => {};

  constructor(
    private readonly store: Store,
    private readonly folder: string,
    private readonly now: () => number = Date.now,
  ) {}

  /** The timers of the runs in a folder. A run's id there is the name of its own folder. */
  static ofRuns(store: Store, folder: string): Timers {
    return new Timers(store, join(folder, ".timers"));
  }

  static beside(store: Store, runDir: string): Timers {
    return Timers.ofRuns(store, dirname(runDir));
  }

  /** Durable once it resolves. Any process may set a timer, and the one that watches finds it within a second. */
  async set(id: string, at: number): Promise<void> {
    await this.put(id, at, "");
  }

  /** For the holder of a run: a timer that is due at once, and stays only if the process dies before it calls the result. */
  async setUntilStopped(id: string): Promise<() => Promise<void>> {
    const key = await this.put(id, 0, "-held");
    return () => this.store.remove(key);
  }

  private async put(id: string, at: number, mark: string): Promise<string> {
    // This also keeps a timer that is set while another of its id fires from having that one's key.
    const time = Math.ceil(Math.max(at, this.now() + 1));
    const path = LEVELS.map((length) => Math.floor(time / length)).join("/");
    const key = join(this.folder, `${path}${mark}-${digestOf(id)}`);
    await this.store.put(key, JSON.stringify(id));
    if (this.now() - time > KEPT_MS / 2) return await this.put(id, at, mark);
    if (time - this.now() < SECOND) this.alarm.abort();
    return key;
  }

  /** For when what they would wake is gone. An id that `isInUse` again keeps its timers. It lists every timer. */
  async remove(ids: ReadonlySet<string>, isInUse?: (id: string) => Promise<unknown>): Promise<void> {
    if (ids.size === 0) return;
    const byDigest = new Map([...ids].map((id) => [digestOf(id), id]));
    for await (const { key } of this.keysUpTo(Infinity, this.folder, LEVELS)) {
      const id = byDigest.get(key.slice(key.lastIndexOf("-") + 1));
      if (id !== undefined && !(await isInUse?.(id))) await this.store.remove(key);
    }
  }

  /** Fires the timers that are due, and waits for them. */
  async fireDue(firing: Firing): Promise<void> {
    await this.look(firing, this.now());
    await Promise.all(this.firing.values());
  }

  /** Fires each timer when it is due, until `close`. It does not keep the process alive. */
  watch(firing: Firing): void {
    this.watching ??= (async () => {
      while (!this.isClosed) {
        const { signal } = (this.alarm = new AbortController());
        const now = this.now();
        const next = await this.look(firing, now).catch(firing.onError);
        await pass(Math.min(next ?? Infinity, now - (now % SECOND) + SECOND) - this.now(), signal, false);
      }
    })();
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.alarm.abort();
    await this.watching;
    await Promise.all(this.firing.values());
  }

  /** Starts the timers that are due, earliest first. Returns a time before which no other is. */
  private async look(firing: Firing, now: number): Promise<number> {
    for await (const { key, time } of this.keysUpTo(now, this.folder, LEVELS)) {
      if (time > now || this.isClosed) return time;
      await this.start(firing, key);
    }
    return Infinity;
  }

  /** The timers below a key in order. A level that begins after `now` stands for all that it holds. */
  private async *keysUpTo(
    now: number,
    folder: string,
    [length = 1, ...lower]: readonly number[],
    end: number = Infinity,
  ): AsyncGenerator<{ key: string; time: number }> {
    const names = await this.store.list(folder);
    if (names.length === 0 && end + KEPT_MS < this.now()) await this.store.remove(folder);
    const parts = names.map((name) => ({ name, time: Number.parseInt(name, 10) * length }));
    for (const { name, time } of parts.filter((part) => part.time >= 0).toSorted((a, b) => a.time - b.time)) {
      const key = join(folder, name);
      if (lower.length === 0 || time > now) yield { key, time };
      else yield* this.keysUpTo(now, key, lower, time + length);
    }
  }

  private async start({ fire, onError, width = 1000 }: Firing, key: string): Promise<void> {
    if (this.firing.has(key) || (this.retries.get(key) ?? 0) > this.now()) return;
    while (this.firing.size >= width) await new Promise<void>((resolve) => (this.onFired = resolve));
    const attempt = async (): Promise<boolean> => {
      const id = await this.store.load(key);
      if (id && !(await fire(JSON.parse(id.toString())))) return false;
      await this.store.remove(key);
      return true;
    };
    const fired = attempt()
      .catch((error: unknown) => void onError(error))
      .then((isDone) => {
        if (isDone) this.retries.delete(key);
        else this.retries.set(key, this.now() + RETRY_MS);
        this.firing.delete(key);
        this.onFired();
      });
    this.firing.set(key, fired);
  }
}

function digestOf(id: string): string {
  return hash("sha256", id).slice(0, 32);
}
