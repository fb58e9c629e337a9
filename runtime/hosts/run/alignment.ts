/** Finds where a changed program makes the requests of a journal, by running it on their results with no real call. */

import {
  Paused,
  Run,
  type Effect,
  type EffectContext,
  type Host,
  type ToolSpec,
  type ValueMap,
  type Workflow,
} from "../../core/index.js";
import type { History } from "../../journal/history.js";
import { Pairing, type Alignment } from "./pairing.js";
import type { Redaction } from "./redaction.js";
import { RequestMatcher } from "./request-matcher.js";

export interface DryRun extends Pick<Host, "contextWindow" | "overrides" | "mounts"> {
  readonly workflow: Workflow;
  readonly inputs: ValueMap;
  readonly history: History;
  /** A new one for each execution, since it remembers what the program has read. */
  redaction(): Redaction;
  tools(): Promise<readonly ToolSpec[]>;
}

/** Steps keep their ids unless moving some accounts for more of the journal. */
export async function align(run: DryRun): Promise<Alignment> {
  const inPlace = await execute(run, new Pairing(run.history, false));
  if (inPlace.unmatched.length === 0) return inPlace;
  const moved = await execute(run, new Pairing(run.history, true));
  return moved.moves.length > 0 && moved.unmatched.length < inPlace.unmatched.length ? moved : inPlace;
}

async function execute(run: DryRun, pairing: Pairing): Promise<Alignment> {
  const redaction = run.redaction();
  const matcher = new RequestMatcher(run.history, redaction);
  const loops = new Set<string>();

  async function perform(given: Effect, context: EffectContext): Promise<unknown> {
    if (given.kind === "toolbox") return await run.tools();
    const effect = redaction.outgoing(given);
    const entry = pairing.take(effect, matcher.hashOf(effect, pairing.at(effect.key)), loops, context);
    if (entry?.kind === "failure" && effect.kind !== "failure") {
      // The other branches first take the results that they had by then.
      await new Promise(setImmediate);
      throw new Error(entry.result);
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
  await run.workflow.checked(Run.on(host), run.inputs).catch(() => {});
  return pairing.alignment;
}
