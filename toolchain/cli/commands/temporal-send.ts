import { printable } from "../../../runtime/hosts/display.js";
import { UsageError } from "../../../runtime/hosts/exit.js";
import { loadEnv } from "../../../runtime/hosts/setup/environment.js";
import { Runs } from "../../../runtime/hosts/temporal/client.js";
import { openSharedStore } from "../../../runtime/hosts/temporal/runs/cluster.js";
import type { WorkflowLink } from "../../../runtime/hosts/temporal/runs/link.js";
import type { SentEvent } from "../../../runtime/hosts/waits/inbox.js";
import { sendEvent } from "../../../runtime/hosts/waits/send.js";
import { findRun } from "../../../runtime/hosts/run-folders.js";
import type { Store } from "../../../runtime/storage/store.js";

/** `spexc runs send`, to a run that Temporal has. The payload goes through the store. */
export default async function sendCommand(
  given: Store,
  { run, address }: WorkflowLink,
  event: SentEvent,
): Promise<void> {
  if (address === undefined) throw new UsageError(`${run} waits for no event`);
  const env = loadEnv("", "");
  const store = given.location ? given : await openSharedStore(undefined, env);
  const runs = await Runs.connect(address, env);
  try {
    const { isNew } = await sendEvent(store, await findRun(store, run), event);
    await runs.wake(run);
    console.error(printable(isNew ? `Sent ${event.name}.` : `${event.name} was sent with this key already.`));
  } finally {
    await runs.close();
  }
}
