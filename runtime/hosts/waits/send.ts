import { basename } from "node:path";
import { readRun } from "../../journal/reader.js";
import type { Store } from "../../storage/store.js";
import { Timers } from "../timers.js";
import { Inbox, type SentEvent } from "./inbox.js";

/**
 * Stores an event for a run, whether it is paused or running in any process, and wakes it if a host keeps timers for it.
 * Throws `EventRefused` if no step could take the event. `isNew` is false for a repeat of its key.
 */
export async function sendEvent(
  store: Store,
  runDir: string,
  event: SentEvent,
  now?: () => number,
): Promise<{ isNew: boolean; hasTimers: boolean }> {
  const { setup, end } = await readRun(store, runDir);
  const { events = [], hasTimers = false } = setup;
  const isNew = await new Inbox(store, runDir).accept(
    event,
    events,
    end?.status === "done" ? "done" : undefined,
    now,
  );
  if (hasTimers) await Timers.beside(store, runDir).set(basename(runDir), Date.now());
  return { isNew, hasTimers };
}
