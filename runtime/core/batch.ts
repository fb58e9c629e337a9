import { NoReply, StepFailure } from "./errors.js";
import { recordFailure } from "./frame.js";
import type { LoopOptions, Run } from "./run.js";
import { isFile } from "./values/file.js";
import { toJson } from "./values/print.js";
import { ValueError, type Value } from "./values/value.js";

/** The turn under which an iteration's failure is journaled. */
export const ITEM_FAILED = "failed";

/** When this many items in a row get no reply, the fault is taken to be the server's or the program's. */
const MAX_UNANSWERED = 10;

export type FailedItem<T> = {
  item: T;
  /** In the loop's list, from 0. */
  index: number;
  error: string;
};

/** A `for_each` with `failures`: an iteration that fails is recorded, and the others continue. */
export class Batch<T extends Value> {
  private readonly errors = new Map<number, string>();
  /** The indexes of the items that got no reply from a model's server in this process. */
  private readonly unanswered = new Set<number>();
  private isServerDown = false;

  constructor(
    private readonly run: Run,
    private readonly id: string,
    private readonly items: readonly T[],
    private readonly options: Pick<LoopOptions, "outline">,
  ) {}

  /** In the items' order. */
  get failures(): FailedItem<T>[] {
    return this.items.flatMap((item, index) => {
      const error = this.errors.get(index);
      return error === undefined ? [] : [{ item, index, error }];
    });
  }

  /** As `Run.each`. The caller passes what an iteration throws to `recover`. */
  each(): Generator<[Run, T]> {
    return this.run.each(this.id, this.items, this.options);
  }

  /** As `Run.map`. A failed iteration has no result. */
  map<R>(
    body: (iteration: Run, item: T) => Promise<R | undefined>,
    options?: Pick<LoopOptions, "concurrency" | "batch">,
  ): Promise<R[]> {
    const guarded = (iteration: Run, item: T): Promise<R | undefined> =>
      body(iteration, item).catch((thrown: unknown) => this.recover(iteration, thrown));
    return this.run.map(this.id, this.items, guarded, { ...this.options, ...options });
  }

  /** Records an iteration's failure. One that is not the item's own is thrown again. */
  async recover({ frame, id, number }: Run, thrown: unknown): Promise<undefined> {
    const index = number - 1;
    const isStep = thrown instanceof StepFailure;
    // A `RangeError` is what the engine throws for a value that is too long or too deep.
    if (!(isStep || thrown instanceof ValueError || thrown instanceof RangeError)) throw thrown;
    if (frame.signal?.aborted) throw thrown;
    if (isStep && thrown.cause instanceof NoReply) {
      if (thrown.cause.isGeneral) throw thrown;
      this.isServerDown ||= this.addUnanswered(index) >= MAX_UNANSWERED;
      const message = `${MAX_UNANSWERED} items in a row got no reply, so the loop has stopped: ${thrown.message}`;
      if (this.isServerDown) throw new StepFailure(thrown.step, thrown.site, new Error(message));
    }
    const item = { label: labelOf(this.items[index] ?? null), step: isStep ? thrown.step.id : undefined };
    const key = `${id}#${ITEM_FAILED}`;
    this.errors.set(index, await recordFailure(frame, { id, kind: "call" }, key, thrown.message, item));
    return undefined;
  }

  /** Returns how many items in a row are unanswered. It goes by the list, since a refusal arrives sooner than a reply. */
  private addUnanswered(index: number): number {
    this.unanswered.add(index);
    let [first, last] = [index, index];
    while (this.unanswered.has(first - 1)) first -= 1;
    while (this.unanswered.has(last + 1)) last += 1;
    return last - first + 1;
  }
}

export function labelOf(item: Value): string {
  if (typeof item === "string") return item;
  return isFile(item) ? item.name : toJson(item, { ensureAscii: false });
}
