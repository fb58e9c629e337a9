/** The events that were sent to a run, numbered from 1 in order of arrival. Any process may add one, with no lease. */

import { hash } from "node:crypto";
import { join } from "node:path";
import { fitsPattern, parseJson, toJson, type EventType, type Value } from "../../core/index.js";
import type { Store } from "../../storage/store.js";
import { UsageError } from "../exit.js";
import { mismatchWith } from "./typed.js";

const MAX_PAYLOAD_BYTES = 1024 * 1024;

export interface SentEvent {
  readonly name: string;
  readonly payload: Value;
  /** A second event with the same key is not stored. */
  readonly key?: string;
}

export interface StoredEvent {
  readonly number: number;
  readonly name: string;
  /** The payload. */
  readonly json: string;
  readonly key?: string;
  /** When it arrived, in milliseconds since 1970. */
  readonly at: number;
}

/** An event that was refused, and so was not stored. */
export class EventRefused extends UsageError {
  constructor(
    message: string,
    readonly reason: "unknown" | "invalid" | "conflict",
  ) {
    super(message);
  }

  /** The inherited test would pass any `UsageError`. */
  static override [Symbol.hasInstance](thrown: unknown): boolean {
    return thrown instanceof UsageError && "reason" in thrown;
  }
}

export class Inbox {
  private readonly folder: string;

  constructor(
    private readonly store: Store,
    runDir: string,
  ) {
    this.folder = join(runDir, "events");
  }

  /** As `add`, unless no step of the program could take the event. `ending` is the status of a run that takes no more. */
  async accept(
    event: SentEvent,
    types: readonly EventType[],
    ending?: string,
    now?: () => number,
  ): Promise<boolean> {
    const { key } = event;
    // A sender that has missed the answer sends again, perhaps after the event has ended the run.
    const isKnown = key !== undefined && (await this.store.stat(this.markerOf(key))) !== undefined;
    if (ending !== undefined && !isKnown) throw new EventRefused(`the run is ${ending} already`, "conflict");
    checkEvent(types, event);
    return await this.add(event, now);
  }

  /** Stores the event durably. Returns false if one with its key is there already. */
  async add(event: SentEvent, now: () => number = Date.now): Promise<boolean> {
    const { name, payload, key } = event;
    const json = toJson(payload, { ensureAscii: false });
    if (Buffer.byteLength(json) > MAX_PAYLOAD_BYTES)
      throw new EventRefused("an event's payload is at most 1 MiB", "invalid");
    for (let number = await this.firstNumberFor(key); ; number += 1) {
      if (await this.store.create(this.keyOf(number), JSON.stringify({ name, json, key, at: now() })))
        return true;
      const earlier = key === undefined ? undefined : await this.read(number);
      if (!earlier || earlier.key !== key) continue;
      if (earlier.name === name && sorted(parseJson(earlier.json)) === sorted(payload)) return false;
      throw new EventRefused("this key has sent an event with another name or payload", "conflict");
    }
  }

  async read(number: number): Promise<StoredEvent | undefined> {
    const bytes = await this.store.load(this.keyOf(number));
    return bytes && { ...JSON.parse(bytes.toString()), number };
  }

  async count(): Promise<number> {
    return (await this.store.list(this.folder)).filter((name) => /^\d+$/.test(name)).length;
  }

  /** All senders of one key try the numbers from the same one up, so one stores the event and the others find it. */
  private async firstNumberFor(key: string | undefined): Promise<number> {
    const next = (await this.count()) + 1;
    if (key === undefined || (await this.store.create(this.markerOf(key), String(next)))) return next;
    return Number(String(await this.store.load(this.markerOf(key))));
  }

  private keyOf(number: number): string {
    return join(this.folder, String(number).padStart(6, "0"));
  }

  private markerOf(key: string): string {
    return join(this.folder, "keys", hash("sha256", key));
  }
}

/** Throws unless some `wait` of the program could take the event. */
export function checkEvent(types: readonly EventType[], { name, payload }: SentEvent): void {
  const named = types.filter((type) => fitsPattern(type.name, name));
  if (named.length === 0) {
    const names = [...new Set(types.map((type) => `\`${type.name}\``))].join(", ");
    throw new EventRefused(
      `the program waits for no event${names && ` \`${name}\`. Its events: ${names}`}`,
      "unknown",
    );
  }
  const problems = named.map(({ schema }) => schema && mismatchWith(schema, payload));
  if (!problems.includes(undefined))
    throw new EventRefused(`the event \`${name}\` does not fit its type: ${problems[0]}`, "invalid");
}

function sorted(value: Value): string {
  return toJson(value, { sortKeys: true });
}
