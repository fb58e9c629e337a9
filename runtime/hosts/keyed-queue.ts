/** Runs the actions of one key one at a time, in order. Those of different keys overlap. */
export class KeyedQueue {
  /** How many actions are running or waiting. */
  size = 0;
  private readonly queues = new Map<string, { tail: Promise<unknown>; size: number }>();

  add<T>(key: string, action: () => Promise<T>): Promise<T> {
    const queue = this.queues.get(key) ?? { tail: Promise.resolve(), size: 0 };
    const result = queue.tail.then(action);
    const leave = (): void => {
      this.size -= 1;
      if (--queue.size === 0) this.queues.delete(key);
    };
    this.size += 1;
    queue.size += 1;
    queue.tail = result.then(leave, leave);
    this.queues.set(key, queue);
    return result;
  }

  sizeOf(key: string): number {
    return this.queues.get(key)?.size ?? 0;
  }

  /** Waits for the actions so far, of one key or of all, whether or not they succeed. */
  async settled(key?: string): Promise<void> {
    const queues = key === undefined ? [...this.queues.values()] : [this.queues.get(key)];
    await Promise.all(queues.flatMap((queue) => queue?.tail ?? []));
  }
}
