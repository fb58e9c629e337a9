import { setMaxListeners } from "node:events";

/** Stops runs, at once or when their calls in flight have finished. Its signals are those of `RunOptions`. */
export class Stopper {
  private readonly calls = new AbortController();
  private readonly runs = new AbortController();
  readonly signal: AbortSignal = this.runs.signal;
  readonly deadline: AbortSignal = this.calls.signal;

  constructor() {
    setMaxListeners(0, this.signal, this.deadline);
  }

  stop(deadline: AbortSignal = AbortSignal.abort()): void {
    setMaxListeners(0, deadline);
    if (deadline.aborted) this.calls.abort();
    else deadline.addEventListener("abort", () => this.calls.abort());
    this.runs.abort();
  }
}
