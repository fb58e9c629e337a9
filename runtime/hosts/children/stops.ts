/** How a round that another process has run reaches the parent. */

import { join } from "node:path";
import {
  DefaultLimitReached,
  Interruption,
  messageOf,
  NoReply,
  StepFailure,
  type StepInfo,
  type Value,
} from "../../core/index.js";
import type { Need } from "../../journal/entries.js";
import { packValue, unpackValue } from "../../journal/values.js";
import type { Store } from "../../storage/store.js";
import type { Ending, Round } from "./advance.js";
import type { Child } from "./child.js";

/** The kinds of error that `retry`, `on_error` and `failures` tell apart. */
const CAUSES = {
  general: (message: string) => Object.assign(new NoReply(message), { isGeneral: true }),
  "no reply": (message: string) => new NoReply(message),
  limit: (message: string) => new DefaultLimitReached(message),
  interruption: (message: string) => new Interruption(message),
  other: (message: string) => new Error(message),
};

type Failure = { message: string; cause: keyof typeof CAUSES; step?: StepInfo; stack?: string };
type Stored = { value: Value } | { needs: readonly Need[] } | Failure;

export async function saveRound(
  store: Store,
  child: Child,
  round: Round,
  hide: (message: string) => string,
): Promise<void> {
  const { ending } = round;
  const stored: Stored =
    "error" in ending
      ? failureOf(ending.error, hide)
      : "value" in ending
        ? { value: packValue(ending.value) }
        : ending;
  await store.create(keyOf(child), JSON.stringify({ ...round, ending: stored }));
}

export async function loadRound(store: Store, child: Child): Promise<Round | undefined> {
  const bytes = await store.load(keyOf(child));
  if (!bytes) return undefined;
  const round: Omit<Round, "ending"> & { ending: Stored } = JSON.parse(bytes.toString());
  return { ...round, ending: endingOf(round.ending) };
}

function failureOf(error: unknown, hide: (message: string) => string): Failure {
  const message = hide(messageOf(error));
  if (!(error instanceof StepFailure))
    return { message, cause: error instanceof Interruption ? "interruption" : "other" };
  const { cause, step, site } = error;
  const place = { message, step, stack: site.stack && hide(site.stack) };
  if (cause instanceof NoReply) return { ...place, cause: cause.isGeneral ? "general" : "no reply" };
  return { ...place, cause: cause instanceof DefaultLimitReached ? "limit" : "other" };
}

function endingOf(stored: Stored): Ending {
  if ("value" in stored) return { value: unpackValue(stored.value) };
  if ("needs" in stored) return stored;
  const { message, cause, step, stack } = stored;
  const error = CAUSES[cause](message);
  return { error: step ? new StepFailure(step, { stack }, error) : error };
}

function keyOf({ runDir, folder, round }: Child): string {
  return join(runDir, folder, "rounds", String(round));
}
