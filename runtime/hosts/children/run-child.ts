/** Runs a child for a parent that has handed it over. */

import { runVariables, watchPatternsWith, type Workflow } from "../../core/index.js";
import type { History } from "../../journal/history.js";
import { Secrets } from "../../journal/secrets.js";
import { localStore } from "../../storage/folder.js";
import { watched } from "../../tools/watchdog.js";
import { Stopped } from "../run/drain.js";
import type { Outcome, RunOptions } from "../run/options.js";
import { Redaction } from "../run/redaction.js";
import { Variables } from "../run/variables.js";
import { advance, type Origin } from "./advance.js";
import type { Child } from "./child.js";
import { findCall } from "./parent.js";
import { dryRunOf, type Surroundings } from "./rerun.js";
import { loadRound, saveRound } from "./stops.js";

/**
 * Does one round of a child, and stores how it has ended. The parent is to be resumed then, unless the round was
 * `interrupted`. It is idempotent. `workflow` and `given` are those of the parent.
 */
export async function runChild(
  workflow: Workflow,
  child: Child,
  given: Omit<RunOptions, "runDir">,
): Promise<{ status: Outcome["status"] }> {
  const { store = localStore } = given;
  const round = (await loadRound(store, child)) ?? (await runRound(workflow, child, given));
  if (!round) return { status: "interrupted" };
  return { status: "value" in round.ending ? "done" : "needs" in round.ending ? "paused" : "failed" };
}

async function runRound(
  workflow: Workflow,
  child: Child,
  given: Omit<RunOptions, "runDir">,
): ReturnType<typeof loadRound> {
  watchPatternsWith(watched);
  const options = { ...given, runDir: child.runDir };
  const { store = localStore, signal, deadline } = options;
  const call = await findCall(workflow, store, child, (history) =>
    dryRunOf(surroundingsOf(workflow, options, history), workflow, history),
  );
  if (!call)
    throw new Error(
      `this program does not make the call that ${child.runDir} has recorded for ${child.folder}`,
    );

  const { fork, history, ...made } = call;
  const origin: Origin = { ...surroundingsOf(workflow, options, history), ...made };
  const step = { id: "", name: workflow.definition.name, kind: "run" } as const;
  const run: Origin["body"]["run"] = async (host, stop) => {
    host.report({ kind: "start", step });
    let outcome: "done" | "interrupted" = "interrupted";
    try {
      const value = await origin.body.run(host, stop);
      outcome = "done";
      return value;
    } finally {
      host.report({ kind: "end", step, outcome });
    }
  };
  const round = await advance({ ...origin, body: { ...origin.body, run } }, fork, { signal, deadline });
  if ("error" in round.ending && round.ending.error instanceof Stopped) return undefined;
  const redaction = new Redaction(origin.variables, origin.secrets);
  await saveRound(store, child, round, (message) => redaction.inMessage(message));
  return round;
}

function surroundingsOf({ definition }: Workflow, options: RunOptions, history: History): Surroundings {
  const { setup } = history;
  const env = { ...options.env(setup.runId), ...runVariables(setup.runId) };
  const secrets = new Secrets({ ...process.env, ...env }, definition.keys);
  const variables = new Variables(env, secrets, { runId: setup.runId, own: history });
  for (const name of history.variables.keys()) variables.optionalEnv(name);
  return { definition, options, setup: { ...setup, program: options.program }, variables, secrets, env };
}
