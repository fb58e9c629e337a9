import { now, pause } from "../../../model/time.js";

const CHECK_MS = 25;
/** A run also does brief work that it does not report, such as taking a lock. */
const QUIET_CHECKS = 4;
/** A slow tool, or one that waits for a budget that a batch has reserved, holds a batch back for no longer than this. */
const MAX_HOLD_MS = 300_000;

/** Tells when no run is about to add a call to a batch. */
export class Settling {
  private readonly checks = new Set<() => boolean | Promise<boolean>>();
  private changes = 0;
  private gathering: Promise<void> | undefined;
  private start: Promise<void> | undefined;

  /** Returns the function that ends the watch. */
  watch(isBusy: () => boolean | Promise<boolean>): () => void {
    this.checks.add(isBusy);
    return () => void this.checks.delete(isBusy);
  }

  noteChange(): void {
    this.changes += 1;
  }

  /** By then a resumed run has come to all the calls that an earlier process sent. */
  first(): Promise<void> {
    return (this.start ??= this.quiet(() => false));
  }

  /** For a call that is not queued yet. All that are ready together get the same promise. */
  gather(): Promise<void> {
    this.noteChange();
    return (this.gathering ??= this.quiet(() => false).then(() => {
      this.gathering = undefined;
      this.noteChange();
    }));
  }

  /** By then the calls that were ready are queued. */
  next(): Promise<void> {
    return this.quiet(() => this.gathering !== undefined);
  }

  private async quiet(isPending: () => boolean): Promise<void> {
    const deadline = now() + MAX_HOLD_MS;
    for (let quiet = 0; quiet < QUIET_CHECKS && now() < deadline;) {
      const { changes } = this;
      await pause(CHECK_MS, undefined);
      const busy = await Promise.all([...this.checks].map(async (isBusy) => await isBusy()));
      quiet = busy.includes(true) || isPending() || changes !== this.changes ? 0 : quiet + 1;
    }
  }
}
