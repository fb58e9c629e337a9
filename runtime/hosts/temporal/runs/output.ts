/** A run's progress lines go from its workers to `spexc run` as numbered keys. They are only for display. */

import pLimit from "p-limit";
import { Progress } from "../../cli/progress.js";
import type { StoredRun } from "./stored-run.js";

const INTERVAL_MS = 250;

type Close = () => Promise<void>;

export async function writeOutput({ store, id }: StoredRun): Promise<{ progress: Progress; close: Close }> {
  let count = (await store.list(`${id}/output`)).length;
  let unsent = "";
  const progress = new Progress({ write: (text: string) => void (unsent += text) });
  const close = repeat(async () => {
    progress.flush();
    const text = unsent;
    if (text === "") return;
    while (!(await store.create(`${id}/output/${count + 1}`, text))) count += 1;
    count += 1;
    unsent = unsent.slice(text.length);
  });
  return { progress, close };
}

/** Shows the lines that are written after this call. */
export async function readOutput({ store, id }: StoredRun, show: (text: string) => void): Promise<Close> {
  let count = (await store.list(`${id}/output`)).length;
  return repeat(async () => {
    for (let text; (text = await store.load(`${id}/output/${count + 1}`)); count += 1)
      show(text.toString().trimEnd());
  });
}

/** Returns a function that stops the repetition, after a last turn. A turn that fails is made up for by the next. */
function repeat(action: () => Promise<void>): Close {
  const inTurn = pLimit(1);
  const turn = (): Promise<void> => inTurn(action).catch(() => {});
  const timer = setInterval(() => void (inTurn.pendingCount === 0 && turn()), INTERVAL_MS);
  return () => (clearInterval(timer), turn());
}
