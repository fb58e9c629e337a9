const MAX_RETRY_MS = 10_000;
/** A hidden tab holds no request open, since a browser has only six connections to a server for all its tabs. */
const HIDDEN_MS = 10_000;
/** Gathers the pieces of a reply that is being written. */
const VISIBLE_MS = 50;

/** Repeats a request until it is stopped, with longer pauses while it fails. */
export class Poller {
  private round = new AbortController();
  private isStopped = false;

  constructor(
    /** `waits` is false if an answer is needed at once. */
    private readonly poll: (waits: boolean, signal: AbortSignal) => Promise<void>,
    private readonly onError: (error: unknown) => void,
  ) {}

  async run(): Promise<void> {
    for (let [failures, waits] = [0, false]; !this.isStopped;) {
      const { signal } = (this.round = new AbortController());
      try {
        await this.poll(waits && !document.hidden, signal);
        failures = 0;
        await pause(document.hidden ? HIDDEN_MS : VISIBLE_MS, signal);
      } catch (error) {
        if (!signal.aborted) this.onError(error);
        await pause(Math.min(500 * 2 ** failures++, MAX_RETRY_MS), signal);
      }
      waits = failures === 0 && !signal.aborted;
    }
  }

  /** Drops the request in flight, and makes another at once. */
  readonly refresh = (): void => this.round.abort();

  stop(): void {
    this.isStopped = true;
    this.refresh();
  }
}

function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    signal.addEventListener("abort", () => resolve());
    setTimeout(resolve, ms);
  });
}
