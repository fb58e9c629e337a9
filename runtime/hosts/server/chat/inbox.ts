import { join } from "node:path";
import type { Store } from "../../../storage/store.js";

/** How many ids are kept in memory, by which a second delivery is known. */
const REMEMBERED = 10_000;

export interface Letter {
  readonly sender: string;
  readonly id: string;
  readonly text: string;
  /** It has been answered, but the service has not taken these replies. */
  readonly replies?: readonly string[];
}

/**
 * Messages that a chat service has been told have arrived, and that it will not send again. Each stays stored
 * until its replies are delivered, and those of one sender are answered in order. Replies that the service refuses
 * are offered again before the sender's next ones.
 */
export class Inbox {
  private readonly seen = new Set<string>();
  private readonly tails = new Map<string, Promise<void>>();
  private readonly undelivered = new Map<string, { letter: Letter; key: string }[]>();
  /** Names the files in order of arrival, also across a restart. */
  private lastNumber = Date.now() * 1000;
  size = 0;

  constructor(
    private readonly store: Store,
    private readonly folder: string,
    /** Gives the letter back if it is to be kept. */
    private readonly answer: (letter: Letter) => Promise<Letter | undefined>,
    private readonly warn: (error: unknown) => void,
  ) {}

  /** Takes up what an earlier server left. */
  async pickUp(): Promise<void> {
    const names = (await this.store.list(this.folder)).filter((name) => name.endsWith(".json"));
    for (const key of names.map((name) => join(this.folder, name)))
      this.enqueue(JSON.parse(String(await this.store.load(key))), key, Promise.resolve());
  }

  async add(letter: Letter): Promise<void> {
    if (this.seen.has(letter.id)) return;
    const key = join(this.folder, `${++this.lastNumber}.json`);
    const written = this.store.put(key, JSON.stringify(letter));
    this.enqueue(letter, key, written);
    await written.catch((error: unknown) => {
      this.seen.delete(letter.id);
      throw error;
    });
  }

  async drained(): Promise<void> {
    await Promise.all(this.tails.values());
  }

  private async deliver(letter: Letter, key: string): Promise<void> {
    const { sender } = letter;
    const kept = [];
    for (const each of [...(this.undelivered.get(sender) ?? []), { letter, key }]) {
      const rest = await this.answer(each.letter);
      await (rest ? this.store.put(each.key, JSON.stringify(rest)) : this.store.remove(each.key));
      if (rest) kept.push({ letter: rest, key: each.key });
    }
    if (kept.length > 0) this.undelivered.set(sender, kept);
    else this.undelivered.delete(sender);
  }

  private enqueue(letter: Letter, key: string, written: Promise<void>): void {
    const { sender, id } = letter;
    const [oldest = id] = this.seen.add(id);
    if (this.seen.size > REMEMBERED) this.seen.delete(oldest);
    this.size += 1;
    const tail = Promise.resolve(this.tails.get(sender))
      .then(() => written)
      .then(() => this.deliver(letter, key))
      .catch(this.warn)
      .finally(() => {
        this.size -= 1;
        if (this.tails.get(sender) === tail) this.tails.delete(sender);
      });
    this.tails.set(sender, tail);
  }
}
