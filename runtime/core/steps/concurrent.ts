import { Abandoned, Interruption, Paused, Sleeping } from "../errors.js";
import { isFailing, type Frame } from "../frame.js";
import { ValueError } from "../values/value.js";

/**
 * Runs branches at most `width` at a time and returns their results in order. It always waits for the branches that
 * have begun, so that their paid results are in the journal. A branch that pauses blocks no other, except
 * that one in a `wait` counts against a width that the author wrote, as it does on a host that sleeps through the wait.
 */
export async function runBranches<T>(
  frame: Frame,
  branches: readonly (() => Promise<T>)[],
  width: number,
  isWritten: boolean = true,
): Promise<T[]> {
  if (!(width >= 1)) throw new ValueError(`the number of workers must be at least 1, but it is ${width}`);
  // A limit would split a batch.
  if (frame.config.batch && width > 1) width = Infinity;
  const results: T[] = [];
  const errors: unknown[] = [];
  const queue = branches.entries();
  // Nested branches share the frame of the outer ones, which must continue if an `on_error` handles the failure.
  const ownsFrame = frame.branches === undefined;
  frame.branches = Math.max(frame.branches ?? 1, width > 1 ? branches.length : 1);
  let hasFailed = false;
  const work = async (): Promise<void> => {
    for (const [index, branch] of queue) {
      if (hasFailed || isFailing(frame)) return void errors.push(new Abandoned("another branch has failed"));
      try {
        results[index] = await branch();
      } catch (error) {
        errors.push(error);
        hasFailed ||= !(error instanceof Paused);
        if (ownsFrame) frame.isFailing = hasFailed;
        if (!globalThis.SPEXC_NO_WAITS && isWritten && error instanceof Sleeping) return;
      }
    }
  };
  await Promise.all(Array.from({ length: Math.min(width, branches.length) }, work));
  if (ownsFrame) {
    frame.isFailing = false;
    frame.branches = undefined;
  }
  if (errors.length > 0) throw errors.toSorted((a, b) => weight(b) - weight(a))[0];
  return results;
}

/** Of several errors, the one that caused the others is reported. */
function weight(error: unknown): number {
  if (error instanceof Abandoned) return 0;
  if (error instanceof Paused) return 1;
  return error instanceof Interruption ? 3 : 2;
}
