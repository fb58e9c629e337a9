/** Nothing says when a branch has ended, so the least recently used are closed beyond this many. */
const MAX_OPEN = 100;

/** State that branches which run at the same time must not share, such as a page or a terminal. */
export class PerBranch<T extends { close(): Promise<void> }> {
  /** By branch, with the most recently used last. */
  private readonly open = new Map<string, T>();
  private readonly closed = new Set<string>();

  constructor(private readonly noun: string) {}

  /** The branch's own, which `make` makes on first use. */
  own(branch: string, make: () => T): T {
    const found = this.open.get(branch) ?? make();
    this.closed.delete(branch);
    this.open.delete(branch);
    this.open.set(branch, found);
    for (const [oldest, each] of [...this.open].slice(0, -MAX_OPEN)) {
      this.open.delete(oldest);
      this.closed.add(oldest);
      each.close().catch(() => {});
    }
    return found;
  }

  /** The branch's own if it has one, or else the latest of a branch around it or inside it, or else a new one. */
  inherited(branch: string, make: () => T): T {
    if (this.closed.delete(branch))
      throw new Error(`this branch's ${this.noun} was closed, since ${MAX_OPEN} others were used after it`);
    const related = [...this.open.keys()].filter(
      (other) => contains(other, branch) || contains(branch, other),
    );
    return this.own(this.open.has(branch) ? branch : (related.at(-1) ?? branch), make);
  }
}

function contains(outer: string, inner: string): boolean {
  return outer === "" || `${inner}.`.startsWith(`${outer}.`);
}
