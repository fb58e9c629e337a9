import type { StepInfo } from "../../../core/index.js";
import type { OwnerCall, RelocatableCall } from "../protocol.js";
import { FanOuts } from "./fan-outs.js";
import type { CallParts } from "./parts.js";
import type { Series } from "./series.js";

/** Requests activities from a run's workflow or its children, and resumes each call when its activity reaches the owner. */
export class ActivityRequester {
  private readonly pending = new Map<string, { branch?: string; proceed: () => Promise<void> }>();
  readonly fanOuts: FanOuts;

  constructor(
    private readonly parts: CallParts,
    private readonly series: Series,
  ) {
    this.fanOuts = new FanOuts((branch) => parts.signals.send(branch, { kind: "close", branch }));
  }

  /** Requests an activity, runs `work` when that activity arrives here, and returns its result. */
  dispatch<T>(
    call: RelocatableCall | OwnerCall,
    step: StepInfo,
    signal: AbortSignal | undefined,
    work: () => Promise<T>,
  ): Promise<T> {
    const { signals, isLeaving } = this.parts;
    const branch = this.fanOuts.branchOf(step.id);
    const subject = branch ?? call.id;
    const send = (): Promise<T> =>
      new Promise((resolve, reject) => {
        signal?.throwIfAborted();
        const drop = (): void => {
          this.pending.delete(call.id);
          // The next owner will find a model's reply in the store.
          if (call.kind !== "model" || !isLeaving())
            signals.send(subject, { kind: "drop", id: call.id, branch });
          reject(signal?.reason);
        };
        const proceed = async (): Promise<void> => {
          signal?.removeEventListener("abort", drop);
          await work().then(resolve, reject);
        };
        if (call.kind === "series" && this.series.offer(proceed)) return;
        signal?.addEventListener("abort", drop);
        this.pending.set(call.id, { branch, proceed });
        signals.send(subject, { ...call, branch });
      });
    return branch === undefined ? send() : this.fanOuts.holding(branch, send);
  }

  /** The body of an activity. A call that is not pending has been dropped. */
  async proceed(id: string): Promise<void> {
    const call = this.pending.get(id);
    this.pending.delete(id);
    this.parts.signals.noteStarted(call?.branch);
    await call?.proceed();
  }

  proceedInSeries(id: string): Promise<void> {
    return this.series.run(() => this.proceed(id));
  }
}

/** What Temporal's pages show beside an activity. */
export function labelOf({ id, name }: StepInfo, what: string): string {
  return `${id}${name ? ` ${name}` : ""}: ${what}`.slice(0, 100);
}
