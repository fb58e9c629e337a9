/** What all the runs below one root share. */
export interface SharedSlots {
  free: number;
  /** The parents that have a child waiting. Each returns whether it has taken the slot. */
  readonly queue: (() => boolean)[];
}

/**
 * Limits how many children are open at once. Each parent has one slot of its own, or a recursion could wait for itself,
 * so the limit is the shared slots times the depth.
 */
export class Slots {
  private isOwnFree = true;
  private readonly waiting: ((isOwn: boolean) => void)[] = [];

  constructor(readonly shared: SharedSlots) {}

  async run<T>(action: () => Promise<T>): Promise<T> {
    const isOwn = await this.take();
    try {
      return await action();
    } finally {
      if (isOwn) this.isOwnFree = !this.give(true);
      else this.releaseShared();
    }
  }

  private take(): boolean | Promise<boolean> {
    const { shared } = this;
    if (this.isOwnFree) return !(this.isOwnFree = false);
    if (shared.free > 0) return ((shared.free -= 1), false);
    shared.queue.push(() => this.give(false));
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  private give(isOwn: boolean): boolean {
    const next = this.waiting.shift();
    next?.(isOwn);
    return next !== undefined;
  }

  private releaseShared(): void {
    const { shared } = this;
    for (let offer; (offer = shared.queue.shift());) if (offer()) return;
    shared.free += 1;
  }
}
