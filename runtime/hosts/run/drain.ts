import { Interruption } from "../../core/index.js";
import type { RunOptions } from "./options.js";

export class Stopped extends Interruption {
  override message = "the run was stopped";
}

/** Stops a run when its host says so. If the host gives a deadline, the calls in flight have until then to finish. */
export class Drain {
  private readonly stopper = new AbortController();
  /** Fires when all that is left of the run must stop. */
  readonly signal: AbortSignal = this.stopper.signal;
  private inFlight = 0;

  constructor(private readonly options: Pick<RunOptions, "signal" | "deadline">) {}

  /** Follows the host's signals for as long as the action takes. */
  async around<T>(action: () => Promise<T>): Promise<T> {
    const { signal, deadline } = this.options;
    const check = (): void => this.check();
    check();
    for (const each of [signal, deadline]) each?.addEventListener("abort", check);
    try {
      return await action();
    } finally {
      for (const each of [signal, deadline]) each?.removeEventListener("abort", check);
    }
  }

  /** Makes a call of a model or a tool, unless the run is stopping. */
  async call<T>(make: () => Promise<T>): Promise<T> {
    const { signal } = this.options;
    if (signal?.aborted) throw new Stopped();
    this.inFlight += 1;
    try {
      return await make();
    } finally {
      this.inFlight -= 1;
      // The program first takes the result, which may be its last.
      if (signal?.aborted) setImmediate(() => this.check());
    }
  }

  private check(): void {
    const { signal, deadline = signal } = this.options;
    if (deadline?.aborted || (signal?.aborted && this.inFlight === 0)) this.stopper.abort(new Stopped());
  }
}
