import { obtain, type Usage } from "../../../core/index.js";
import { keyOf, type BatchRecord, type Entry, type Subject } from "../../../journal/entries.js";
import type { Sent, Ticket } from "./request.js";

/** A request that has changed has another name, so it never gets the reply to the old one. */
export function nameOf(subject: Subject): string {
  return `${keyOf(subject)} ${subject.hash}`;
}

function hashIn(name: string): string {
  return name.slice(name.lastIndexOf(" ") + 1);
}

/** The tickets of one batch that belong to this run. */
export interface Share {
  readonly sent: Sent;
  /** How many the run was given. */
  readonly indices: Set<number>;
  readonly open: Map<string, Ticket>;
}

/** Follows a journal: the calls that were put in a batch, and whose outcome it does not have. */
export class Tickets {
  /** What the journal has counted for tickets that no call had come for. */
  readonly paid = new WeakMap<Ticket, Usage>();
  private readonly shares = new Map<string, Share>();
  private readonly byHash = new Map<string, Map<string, Ticket>>();
  /** The names of the calls that are under way. */
  private readonly held = new Set<string>();

  constructor(entries: readonly Entry[]) {
    for (const entry of entries)
      if (entry.kind === "batch") this.follow(entry);
      else if (entry.kind === "model" && !entry.reused) this.close(nameOf(entry));
  }

  /** Returns the shares whose last ticket the record has closed. */
  follow(record: Omit<BatchRecord, "kind">): Share[] {
    const { token, date = "", size = 0, model, protocol, id, calls = [], failed = [], paid, usage } = record;
    const { sent, indices, open } = obtain(this.shares, token, () => ({
      sent: { token, date, size, model, protocol },
      indices: new Set<number>(),
      open: new Map<string, Ticket>(),
    }));
    sent.id ??= id;
    sent.isMissing = record.isMissing ?? sent.isMissing;
    const touched = [...failed, ...calls.map(([name]) => name)].flatMap((name) => this.close(name));
    for (const [name, index, cap] of calls) {
      const ticket = { sent, index, cap };
      indices.add(index);
      open.set(name, ticket);
      obtain(this.byHash, hashIn(name), () => new Map<string, Ticket>()).set(name, ticket);
    }
    const counted = paid !== undefined && open.get(paid);
    if (counted && usage) this.paid.set(counted, usage);
    return touched.filter((share) => share.open.size === 0);
  }

  /** Returns the ticket's share, if that was its last. */
  close(name: string): Share[] {
    const share = this.shares.get(this.tokenOf(name));
    this.byHash.get(hashIn(name))?.delete(name);
    share?.open.delete(name);
    return share?.open.size === 0 ? [share] : [];
  }

  /** Begins a call. It gets a free ticket for the same request, wherever in the program that was sent from. */
  hold(name: string): { name: string; ticket: Ticket } | undefined {
    const tickets = this.byHash.get(hashIn(name));
    const found = tickets?.has(name)
      ? name
      : [...(tickets?.keys() ?? [])].find((each) => !this.held.has(each));
    this.held.add(name);
    const ticket = found === undefined ? undefined : tickets?.get(found);
    return found !== undefined && ticket ? { name: found, ticket } : undefined;
  }

  hasBatch({ token }: Sent): boolean {
    return this.shares.has(token);
  }

  wasGiven({ sent, index }: Ticket): boolean {
    return this.shares.get(sent.token)?.indices.has(index) ?? false;
  }

  tokenOf(name: string): string {
    return this.byHash.get(hashIn(name))?.get(name)?.sent.token ?? "";
  }

  release(name: string): void {
    this.held.delete(name);
  }

  /** The batches that have tickets which no call is waiting for, with those tickets. */
  unclaimed(): { share: Share; tickets: [string, Ticket][] }[] {
    return [...this.shares.values()].flatMap((share) => {
      const tickets = [...share.open].filter(([name]) => !this.held.has(name));
      return tickets.length > 0 ? { share, tickets } : [];
    });
  }
}
