/** Runs a child for a parent that has handed it over. */

import { runVariables, watchPatternsWith, type Workflow } from "../../core/index.js";
import { forksIn } from "../../journal/children.js";
import { readRun } from "../../journal/reader.js";
import { Secrets } from "../../journal/secrets.js";
import { localStore } from "../../storage/folder.js";
import { watched } from "../../tools/watchdog.js";
import { align } from "../run/alignment.js";
import { Stopped } from "../run/drain.js";
import type { Outcome, RunOptions } from "../run/options.js";
import { Redaction } from "../run/redaction.js";
import { Variables } from "../run/variables.js";
import { advance, type Origin } from "./advance.js";
import type { Child } from "./child.js";
import { dryRunOf } from "./rerun.js";
import { loadRound, saveRound } from "./stops.js";

/**
 * Does one round of a child, and stores how it has ended. The parent is to be resumed then, unless the round was
 * `interrupted`. It is idempotent. `workflow` and `given` are those of the parent.
 *
 * A caller's rules are closures, so the parent's program first runs on its journal up to the call, which makes them again.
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
  const history = await readRun(store, child.runDir);
  const { setup } = history;
  const { definition } = workflow;
  const env = { ...options.env(setup.runId), ...runVariables(setup.runId) };
  const secrets = new Secrets({ ...process.env, ...env }, definition.keys);
  const variables = new Variables(env, secrets, { runId: setup.runId, own: history });
  for (const name of history.variables.keys()) variables.optionalEnv(name);
  const around = {
    definition,
    options,
    setup: { ...setup, program: options.program },
    variables,
    secrets,
    env,
  };

  const fork = forksIn(history).find(({ folder, round }) => folder === child.folder && round === child.round);
  const origin = await new Promise<Origin | undefined>((resolve, reject) => {
    align({
      ...dryRunOf(around, workflow, history),
      async onRequest(effect, { child: body }, entry) {
        if (effect.kind !== "child" || !body || effect.step.id !== fork?.step || !entry) return;
        resolve({ ...around, input: effect.request.input, body });
        // The parent's program stops here, since its end would change the variables that the rules read.
        await new Promise(() => {});
      },
    }).then(() => resolve(undefined), reject);
  });
  if (!origin || !fork)
    throw new Error(
      `this program does not make the call that ${child.runDir} has recorded for ${child.folder}`,
    );

  const step = { id: "", name: definition.name, kind: "run" } as const;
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
  const redaction = new Redaction(variables, secrets);
  await saveRound(store, child, round, (message) => redaction.inMessage(message));
  return round;
}
