import { basename, dirname, resolve } from "node:path";
import { mapOf, type Definition } from "../../core/index.js";
import type { Setup } from "../../journal/entries.js";
import { packValue } from "../../journal/values.js";
import { localStore } from "../../storage/folder.js";
import { stableKey } from "../../storage/store.js";
import { UsageError } from "../exit.js";
import { localDirIn } from "./folder.js";
import type { RunOptions } from "./options.js";

/** The options override what the run had before, or inherits from the run that it replays. */
export function setupFor(
  { name: workflow, inputs: declared = {}, events, sameWords }: Definition,
  options: RunOptions,
  own?: Setup,
  replayed?: Setup,
): Setup {
  const earlier = own ?? replayed;
  if (own && own.workflow !== workflow)
    throw new UsageError(`${options.runDir} holds a run of ${own.workflow}, and this is ${workflow}`);
  const workspace = options.workspace && placeOf(resolve(options.workspace), resolve(localDirIn(options)));
  if (own && workspace && workspace !== own.workspace)
    throw new UsageError("a run keeps the workspace that it started with");
  const inputs = Object.entries({ ...earlier?.inputs, ...options.inputs });
  const mounts = new Map(
    [...(own?.mounts ?? []), ...(options.mounts ?? [])].map((each) => [each.name, each]),
  );
  return {
    workflow,
    runId: earlier?.runId ?? options.runId,
    program: options.program,
    inputs: mapOf(inputs.filter(([name]) => Object.hasOwn(declared, name))),
    overrides: { ...earlier?.overrides, ...options.overrides },
    budget: { ...own?.budget, ...options.budget },
    replay: own
      ? own.replay
      : options.replay && {
          ...options.replay,
          runDir: stableKey(options.store ?? localStore, options.replay.runDir),
        },
    workspace: workspace ?? own?.workspace,
    mounts: mounts.size > 0 ? [...mounts.values()] : undefined,
    replies: options.replies === undefined ? own?.replies : resolve(options.replies),
    marks: earlier?.marks,
    ...(!globalThis.SPEXC_NO_QUESTIONS && { sameWords }),
    ...(!globalThis.SPEXC_NO_WAITS && { events, hasTimers: own?.hasTimers ?? options.hasTimers }),
  };
}

/** A workspace beside the run's folder is recorded from there, so that the two can be moved together. */
function placeOf(workspace: string, runDir: string): string {
  return dirname(workspace) === dirname(runDir) ? `../${basename(workspace)}` : workspace;
}

/** Whether two setups lead to the same requests. */
export function isSameProgram(left: Setup, right: Setup): boolean {
  const essence = ({ program, inputs, overrides }: Setup): string =>
    JSON.stringify([program, packValue(inputs), { ...overrides, batch: undefined }]);
  return essence(left) === essence(right);
}
