import type { LiveHistory } from "../../../../chat/lines.js";
import { newId, Refused, type ChatApi, type Message } from "./api.js";
import { Poller } from "./poller.js";
import { lastIdOf, withHistory, type ChatState, type Denial, type Outgoing, type TabState } from "./state.js";
import { load, save } from "./tab-storage.js";
import { WORDS } from "./words.js";

/** A reply that comes while the customer is writing counts as seen after this long. */
const READING_MS = 1500;

type Saved = TabState & Pick<LiveHistory, "conversation">;

/** One tab's view of a conversation. It sends a message once, when the customer says so, and never by itself. */
export class Session {
  state: ChatState = { draft: "", seen: null };
  /** Absent unless it is open. */
  private onChange: ((state: ChatState) => void) | undefined;
  private readonly poller = new Poller(
    (waits, signal) => this.poll(waits, signal),
    (error) => this.onPollError(error),
  );

  constructor(
    private readonly api: ChatApi,
    private readonly storageKey: string,
  ) {}

  /** Follows the history. Returns a function that stops. */
  open(onChange: (state: ChatState) => void): () => void {
    const closed = new AbortController();
    this.onChange = onChange;
    for (const event of ["online", "offline", "visibilitychange"])
      addEventListener(event, this.reconnect, { signal: closed.signal });
    void this.poller.run();
    return () => {
      closed.abort();
      this.poller.stop();
      this.onChange = undefined;
    };
  }

  readonly reconnect = this.poller.refresh;

  setDraft(draft: string): void {
    const { draft: before, seen, history } = this.state;
    this.update({ draft, seen: before === "" ? lastIdOf(history) : seen });
  }

  markRead(): void {
    this.update({ read: lastIdOf(this.state.history) });
  }

  /** Asks for the greeting. */
  async start(): Promise<void> {
    this.update({ greeting: "asked" });
    // The history tells how it went.
    await this.api
      .send({ id: newId(), text: "/init", replyTo: lastIdOf(this.state.history) })
      .catch(() => {});
    this.update({ greeting: "answered" });
    this.poller.refresh();
  }

  sendDraft(): void {
    const { draft, seen } = this.state;
    this.update({ draft: "", seen: lastIdOf(this.state.history) });
    void this.send({ id: newId(), text: draft.trim(), replyTo: seen });
  }

  sendAgain({ text, replyTo }: Message): void {
    void this.send({ id: newId(), text, replyTo });
  }

  /** Moves an unsent message back into the field. */
  edit({ text }: Message): void {
    this.setDraft([text, this.state.draft].filter(Boolean).join("\n"));
    this.update({ outgoing: undefined });
  }

  private async send(message: Message): Promise<void> {
    if (!navigator.onLine)
      return this.update({ outgoing: { ...message, state: "unsent", reason: WORDS.offline } });
    this.update({ outgoing: { ...message, state: "sending" } });
    const ending = await this.api.send(message).then(
      // A chatbot that waits for a colleague takes no message, and its reply says so.
      (replies): Partial<Outgoing> => ({ state: "answered", reason: replies.at(-1)?.text }),
      (error: unknown): Partial<Outgoing> =>
        error instanceof Refused
          ? { state: "unsent", reason: WORDS.refused[error.status] }
          : { state: "unknown" },
    );
    this.updateOutgoing(message.id, ending);
    this.poller.refresh();
  }

  private async poll(waits: boolean, signal: AbortSignal): Promise<void> {
    const history = await this.api.history(this.state.history, waits, signal);
    const before = this.state.history ? this.state : this.restored(history);
    this.update(withHistory(before, history));
    const seen = lastIdOf(this.state.history);
    if (seen !== this.state.seen) setTimeout(() => this.markSeen(seen), READING_MS);

    const { outgoing } = this.state;
    if (outgoing?.state !== "unknown" && outgoing?.state !== "answered") return;
    // The history does not have it, but it may still be on its way.
    const { isWithdrawn } = await this.api.withdraw(outgoing.id);
    this.updateOutgoing(outgoing.id, isWithdrawn ? { state: "unsent" } : undefined);
  }

  private onPollError(error: unknown): void {
    const denial = error instanceof Refused && denialOf(error, "pass" in this.api.identity);
    if (!denial) return this.update({ isDisconnected: true });
    this.poller.stop();
    this.update({ denial, history: undefined });
  }

  private restored({ conversation }: LiveHistory): ChatState {
    const saved = load<Saved>(this.storageKey);
    if (saved?.conversation !== conversation) return this.state;
    const { outgoing } = saved;
    return {
      ...saved,
      draft: this.state.draft || saved.draft,
      outgoing: outgoing?.state === "sending" ? { ...outgoing, state: "unknown" } : outgoing,
    };
  }

  private markSeen(seen: string | null): void {
    if (seen === lastIdOf(this.state.history)) this.update({ seen });
  }

  /** Does nothing if the history has settled the message meanwhile. */
  private updateOutgoing(id: string, change: Partial<Outgoing> | undefined): void {
    const { outgoing } = this.state;
    if (outgoing?.id === id) this.update({ outgoing: change && { ...outgoing, ...change } });
  }

  private update(change: Partial<ChatState>): void {
    if (!this.onChange) return;
    const { history, draft, outgoing, seen, read, closedAt } = (this.state = { ...this.state, ...change });
    if (history)
      save(this.storageKey, { conversation: history.conversation, draft, outgoing, seen, read, closedAt });
    this.onChange(this.state);
  }
}

function denialOf({ status, message }: Refused, hasPass: boolean): Denial | undefined {
  if (status === 404) return "unknown";
  if (![401, 403, 422].includes(status)) return undefined;
  return !hasPass ? "missing" : message.includes("expired") ? "expired" : "invalid";
}
