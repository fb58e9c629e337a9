import { prefixOf, storeMessage, type CacheMark, type Message, type ModelRequest } from "../../core/index.js";
import { shortHash } from "../../journal/hash.js";
import type { Route } from "../route.js";
import { withMarker } from "./blocks.js";

/** Anthropic keeps a prefix for this long after its last use, and the others for longer. */
const LIFETIME_SECONDS = 300;
const MAX_MARKS = 4;
/** If the request that went ahead fails, one more goes ahead. In an outage the others then stop taking turns. */
const MAX_WAITS = 2;
/** With one of these in `model_kwargs`, the author places the marks. */
const OWN_MARKS = ["cache_control", "prompt_cache_options"];

/** A request with its marks in its messages. */
export interface MarkedRequest extends ModelRequest {
  /** The hashes of the marked prefixes that other steps or runs send too, shortest first. */
  readonly shared?: readonly string[];
  readonly cachesTools?: boolean;
}

interface Entry {
  lastUsed: number;
  /** Resolves once the response has begun, from which time others can read the prefix. It is absent until one is marked. */
  written?: Promise<void>;
}

/** What this process has lately sent to one model, and so what the provider's cache holds. */
export class PromptCache {
  /** By the hash of the prefix, in the order of last use. */
  private readonly entries = new Map<string, Entry>();

  mark(request: ModelRequest, { quirks }: Route): MarkedRequest {
    const { cache, fields } = request;
    if (!cache || quirks.cache === "none") return request;
    if (OWN_MARKS.some((name) => name in fields)) return { ...request, cache: undefined };
    const marks = cache.marks.toSorted(byPlace).map((mark) => {
      if (mark.kind === "history" || mark.kind === "grown") return { mark, isWanted: true };
      const hash = prefixHash(cache, request.messages, mark);
      return { mark, hash, isWanted: mark.kind === "shared" || this.isInDemand(hash, cache.isFirst) };
    });
    for (const { hash } of marks) if (hash) this.use(hash);
    // A mark before another costs nothing more.
    const wanted = marks.slice(0, marks.findLastIndex(({ isWanted }) => isWanted) + 1);
    const cached = wanted
      .filter(({ mark }, index) => !wanted.slice(index + 1).some((next) => byPlace(mark, next.mark) === 0))
      .slice(-MAX_MARKS);
    const shared = [...new Set(wanted.flatMap(({ hash }) => hash ?? []))];
    if (quirks.cache === "automatic") return { ...request, shared };

    const messages = [...request.messages];
    // From the end, so that no marker moves the place of another.
    for (const each of marks.toReversed()) {
      const {
        message,
        before,
        splits = [],
      } = quirks.protocol === "messages" ? each.mark : beforeReplies(each.mark, messages);
      if (message >= 0) messages[message] = withMarker(messages[message]!, cached.includes(each), before);
      for (const offset of splits.toReversed())
        messages[message] = withMarker(messages[message]!, false, [before![0], offset]);
    }
    return { ...request, messages, shared, cachesTools: cached.some(({ mark }) => mark.message < 0) };
  }

  /**
   * Sends one request ahead of the others that share its prefix, or each would pay to write it. `send` is given a
   * function to call when the response begins.
   */
  async inTurn<T>(
    { shared = [] }: MarkedRequest,
    signal: AbortSignal | undefined,
    send: (onBegun?: () => void) => Promise<T>,
  ): Promise<T> {
    if (shared.length === 0) return await send();
    let onBegun!: () => void;
    const begun = new Promise<void>((resolve) => (onBegun = resolve));
    const own: Entry[] = [];
    try {
      // All take their prefixes shortest first, so none waits for a request that waits for it.
      for (const entry of shared.map((hash) => this.use(hash))) {
        for (let waits = 0; entry.written && waits < MAX_WAITS; waits += 1)
          await unlessAborted(entry.written, signal);
        if (entry.written) continue;
        entry.written = begun;
        own.push(entry);
      }
      return await send(onBegun);
    } catch (error) {
      for (const entry of own) entry.written = undefined;
      throw error;
    } finally {
      onBegun();
    }
  }

  /** Text that is written in the program is cached once a second step or run has begun with it. */
  private isInDemand(hash: string, isFirst: boolean): boolean {
    const entry = this.current(hash);
    return entry !== undefined && (isFirst || entry.written !== undefined);
  }

  private current(hash: string): Entry | undefined {
    for (const [each, { lastUsed }] of this.entries) {
      if (process.uptime() - lastUsed < LIFETIME_SECONDS) break;
      this.entries.delete(each);
    }
    return this.entries.get(hash);
  }

  private use(hash: string): Entry {
    const entry = Object.assign(this.current(hash) ?? {}, { lastUsed: process.uptime() });
    this.entries.delete(hash);
    this.entries.set(hash, entry);
    return entry;
  }
}

export function prefixHash(
  { settings }: { settings: string },
  messages: readonly Message[],
  mark: CacheMark,
): string {
  return shortHash(JSON.stringify([settings, prefixOf(messages, mark).map(storeMessage)]));
}

function byPlace(a: CacheMark, b: CacheMark): number {
  const end = [Number.MAX_SAFE_INTEGER, 0] as const;
  const [[part, offset], [otherPart, otherOffset]] = [a.before ?? end, b.before ?? end];
  return a.message - b.message || part - otherPart || offset - otherOffset;
}

/** Only Messages can mark a reply. */
function beforeReplies(mark: CacheMark, messages: readonly Message[]): CacheMark {
  const isReply = messages[mark.message]?.role === "assistant";
  return isReply ? beforeReplies({ ...mark, message: mark.message - 1 }, messages) : mark;
}

function unlessAborted(promise: Promise<void>, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = (): void => reject(signal?.reason);
    signal?.addEventListener("abort", abort);
    void promise.then(() => resolve(signal?.removeEventListener("abort", abort)));
  });
}
