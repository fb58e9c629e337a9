import { asMap, messageOf, readInputs } from "../../../core/index.js";
import { isRun } from "../../../journal/reader.js";
import { Secrets } from "../../../journal/secrets.js";
import { unpackValue } from "../../../journal/values.js";
import { runOptionsFor } from "../../library/launch.js";
import { withRun } from "../../run/index.js";
import { obstacleIn } from "../../run/obstacle.js";
import { checkInputNames } from "../../run/preflight.js";
import type { RunSettings, WorkflowVersion } from "../served.js";
import { launchFor } from "./attempt.js";
import type { RecordStore, RunRecord } from "./record.js";
import type { Runner } from "./runner.js";

/** Moves a run that is not running to the current program. Returns why it stays, if it does. */
export async function upgradeRun(
  runner: Runner,
  run: RunRecord,
  records: RecordStore,
  settings: RunSettings,
  isDryRun?: boolean,
): Promise<string | undefined> {
  const current = runner.workflows.get(run.workflow);
  if (!current) return `the server does not have the workflow ${run.workflow}`;
  const reason = await obstacleTo(run, current, records, settings, isDryRun);
  if (reason !== undefined || isDryRun) return reason;
  await runner.update(run.id, (now) => (now.version = current.hash));
  runner.programs.release();
  return undefined;
}

/** Why a run cannot continue on this program, if it cannot. If it can, its journal names the program from now on. */
async function obstacleTo(
  run: RunRecord,
  program: WorkflowVersion,
  records: RecordStore,
  settings: RunSettings,
  isDryRun?: boolean,
): Promise<string | undefined> {
  const { definition } = program.workflow;
  try {
    const inputs = asMap(unpackValue(run.inputs));
    checkInputNames(definition, inputs);
    readInputs(definition, inputs);
    if (!(await isRun(records.store, records.runDir(run.id)))) return undefined;
    const options = runOptionsFor(program, await launchFor(run, program, records, settings));
    return await withRun(program.workflow, options, async (prepared) => {
      const { alignment } = prepared;
      const { log, recall } = prepared.run;
      const reason = await obstacleIn(program.workflow, prepared);
      // A sender checks an event against the journal. A retry is recorded by the attempt that makes it.
      if (alignment && reason === undefined && !isDryRun && !run.retryFailed) {
        const { status = "interrupted", message, missingModel } = recall.history.end ?? {};
        log.release([]);
        await log.end({ kind: "end", status, message, missingModel });
      }
      return reason;
    });
  } catch (error) {
    return new Secrets(program.env(run.id), definition.keys).mask(messageOf(error));
  }
}
