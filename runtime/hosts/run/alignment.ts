/** Finds where a changed program makes the requests of a journal, by running it on their results with no real call. */

import {
  Paused,
  Run,
  Skipped,
  type Effect,
  type EffectContext,
  type Host,
  type ToolSpec,
  type Workflow,
} from "../../core/index.js";
import type { Entry, Setup } from "../../journal/entries.js";
import type { History } from "../../journal/history.js";
import { Pairing, type Alignment } from "./pairing.js";
import type { Redaction } from "./redaction.js";
import { RequestMatcher } from "./request-matcher.js";
import { SameRequests } from "./same-requests.js";

/** For each recorded request. A loop may never end on the results of steps that are skipped. */
const MAX_SKIPS = 100;

export interface DryRun extends Pick<Host, "contextWindow" | "overrides" | "mounts"> {
  readonly workflow: Workflow;
  readonly setup: Setup;
  readonly history: History;
  /** A new one for each execution, since it remembers what the program has read. */
  redaction(): Redaction;
  tools(): Promise<readonly ToolSpec[]>;
  /** Is awaited before a request gets what the journal has for it, or the later entry that this returns. */
  onRequest?(
    effect: Effect,
    context: EffectContext,
    entry: Entry | undefined,
    hash: string,
  ): Promise<Entry | void>;
}

/** Steps keep their ids unless moving some accounts for more of the journal. */
export async function align(run: DryRun): Promise<Alignment> {
  const same = new SameRequests(run.history, run.setup);
  const pair = (mayMove: boolean, skips = 0): Promise<Pairing> =>
    execute(run, new Pairing(run.history, same, mayMove), skips);
  let best = await pair(false);
  const left = best.alignment.unmatched.length;
  if (left === 0) return best.alignment;
  const moved = await pair(true);
  if (moved.alignment.moves.length > 0 && moved.alignment.unmatched.length < left) best = moved;
  const { moves, unmatched } = best.alignment;
  return {
    moves: [...moves, ...best.setAside],
    unmatched,
    isInsertion:
      !globalThis.SPEXC_NO_TOOLS &&
      unmatched.some(({ entry }) => entry.kind === "tool") &&
      (await pair(true, MAX_SKIPS * unmatched.length)).alignment.unmatched.length === 0,
  };
}

/** A new request ends its branch, unless it is among the first `skips`, whose steps give an empty result. */
async function execute(run: DryRun, pairing: Pairing, skips: number): Promise<Pairing> {
  const redaction = run.redaction();
  const matcher = new RequestMatcher(run.history, redaction);
  const loops = new Set<string>();

  async function perform(given: Effect, context: EffectContext): Promise<unknown> {
    if (given.kind === "toolbox") return await run.tools();
    const effect = redaction.outgoing(given);
    const hash = matcher.hashOf(effect, pairing.at(effect.key));
    let entry = pairing.take(effect, hash, loops, context);
    if (!globalThis.SPEXC_NO_CHILDREN && run.onRequest)
      entry = (await run.onRequest(effect, context, entry, hash)) ?? entry;
    if (entry?.kind === "failure" && effect.kind !== "failure") {
      // The other branches first take the results that they had by then.
      await new Promise(setImmediate);
      throw new Error(entry.result);
    }
    if (!globalThis.SPEXC_NO_TOOLS && !entry && skips-- > 0) {
      if (effect.kind === "now") return run.history.date;
      throw new Skipped();
    }
    // A pause stops only this branch.
    if (!entry || !("request" in entry)) throw new Paused();
    return entry.result;
  }

  const host: Host = {
    ...run,
    env: (name) => redaction.variables.optionalEnv(name),
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- Requests with the same hash are of the same kind.
    perform: perform as Host["perform"],
    recordedFailure: (key) => pairing.takeFailure(key),
    recordedMessages(key) {
      const entry = pairing.at(key);
      return entry?.kind === "model" ? entry.request.messages : undefined;
    },
    report() {},
    noteLoop: (id) => loops.add(id),
  };
  await run.workflow.checked(Run.on(host), run.setup.inputs).catch(() => {});
  return pairing;
}
