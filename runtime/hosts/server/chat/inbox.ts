import { join } from "node:path";
import type { Store } from "../../../storage/store.js";
import { KeyedQueue } from "../../keyed-queue.js";

/** How many ids are kept in memory, to detect a duplicate delivery. */
const REMEMBERED = 10_000;

export interface InboxMessage {
  readonly sender: string;
  readonly id: string;
  readonly text: string;
  /** Present if the message has been answered, but the service has not accepted these replies. */
  readonly replies?: readonly string[];
}

/**
 * Messages that the server has acknowledged, so that the chat service will not send them again. Each is stored until
 * its replies are delivered. A sender's messages are answered in order, and refused replies are retried before newer
 * ones.
 */
export class Inbox {
  readonly queue = new KeyedQueue();
  /** The write of each recent message, by id. */
  private readonly seen = new Map<string, Promise<void>>();
  private readonly undelivered = new Map<string, { message: InboxMessage; key: string }[]>();
  /** Numbers the keys in order of arrival, also across a restart. */
  private lastNumber = Date.now() * 1000;

  constructor(
    private readonly store: Store,
    private readonly folder: string,
    /** Returns the message if it must stay in the inbox. */
    private readonly answer: (message: InboxMessage) => Promise<InboxMessage | undefined>,
    private readonly warn: (error: unknown) => void,
  ) {}

  /** Queues the messages that an earlier server left. */
  async recover(): Promise<void> {
    const names = (await this.store.list(this.folder)).filter((name) => name.endsWith(".json"));
    for (const key of names.map((name) => join(this.folder, name)))
      this.enqueue(JSON.parse(String(await this.store.load(key))), key, Promise.resolve());
  }

  async add(message: InboxMessage): Promise<void> {
    // A duplicate is acknowledged only once the first delivery is stored.
    if (this.seen.has(message.id)) return await this.seen.get(message.id);
    const key = join(this.folder, `${++this.lastNumber}.json`);
    const written = this.store.put(key, JSON.stringify(message));
    this.enqueue(message, key, written);
    await written.catch((error: unknown) => {
      this.seen.delete(message.id);
      throw error;
    });
  }

  private async deliver(message: InboxMessage, key: string): Promise<void> {
    const { sender } = message;
    const kept = [];
    for (const each of [...(this.undelivered.get(sender) ?? []), { message, key }]) {
      // Its conversation has been erased.
      if (!(await this.store.stat(each.key))) continue;
      const rest = await this.answer(each.message);
      await (rest ? this.store.put(each.key, JSON.stringify(rest)) : this.store.remove(each.key));
      if (rest) kept.push({ message: rest, key: each.key });
    }
    if (kept.length > 0) this.undelivered.set(sender, kept);
    else this.undelivered.delete(sender);
  }

  private enqueue(message: InboxMessage, key: string, written: Promise<void>): void {
    const { sender, id } = message;
    const [oldest = id] = this.seen.set(id, written).keys();
    if (this.seen.size > REMEMBERED) this.seen.delete(oldest);
    this.queue.add(sender, () => written.then(() => this.deliver(message, key))).catch(this.warn);
  }
}
