/** A run's progress lines go from its workers to `spexc run` as keys that sort by time. They are only for display. */

import { randomUUID } from "node:crypto";
import pLimit from "p-limit";
import { Progress } from "../../cli/progress.js";
import type { StoredRun } from "./stored-run.js";

const INTERVAL_MS = 250;

type Close = () => Promise<void>;

export function writeOutput({ store, id }: StoredRun): { progress: Progress; close: Close } {
  let unsent = "";
  const progress = new Progress({ write: (text: string) => void (unsent += text) });
  const close = repeat(async () => {
    progress.flush();
    const text = unsent;
    if (text !== "") await store.put(`${id}/output/${Date.now()}-${randomUUID()}`, text);
    unsent = unsent.slice(text.length);
  });
  return { progress, close };
}

/** Shows the lines that are written after this call. */
export async function readOutput({ store, id }: StoredRun, show: (text: string) => void): Promise<Close> {
  const take = async (use?: typeof show): Promise<void> => {
    for (const name of await store.list(`${id}/output`)) {
      use?.(String((await store.load(`${id}/output/${name}`)) ?? "").trimEnd());
      await store.remove(`${id}/output/${name}`);
    }
  };
  await take();
  return repeat(() => take(show));
}

/** Returns a function that stops the repetition, after a last turn. A turn that fails is made up for by the next. */
function repeat(action: () => Promise<void>): Close {
  const inTurn = pLimit(1);
  const turn = (): Promise<void> => inTurn(action).catch(() => {});
  const timer = setInterval(() => void (inTurn.pendingCount === 0 && turn()), INTERVAL_MS);
  return () => (clearInterval(timer), turn());
}
