/** `spexc/runtime/cli`: the host that a bundle starts. It is a thin wrapper around `runWorkflow`. */

import { dirname, join } from "node:path";
import type { Workflow } from "../../core/index.js";
import { localStore } from "../../storage/folder.js";
import { EXIT } from "../exit.js";
import { shownStatus } from "../failed-items.js";
import { latestRun, newRunId, programCopyBeside, runsFolderOf } from "../run-folders.js";
import { runWorkflow } from "../run/index.js";
import type { Bundle } from "../setup/bundle.js";
import { loadEnv } from "../setup/environment.js";
import { openModel } from "../setup/model.js";
import { storeAt } from "../setup/store.js";
import { byAsking } from "../suspension.js";
import { Answers } from "./answers.js";
import { closingLines, resultText } from "./ending.js";
import { parseFlags, type Flags } from "./flags.js";
import { helpFor } from "./help.js";
import { runInputsIn } from "./inputs.js";
import { noteModelCall } from "./optimizer.js";
import { translateFlags } from "./original-flags.js";
import { invokedAs, programHash, runMain } from "./process.js";
import { Progress } from "./progress.js";
import { optionsIn } from "./run-flags.js";
import { stopOnSignals } from "./signals.js";
import { mountsIn, privatePathsIn, toolOptions } from "./tool-setup.js";

/** Where a run's flags come from, and what runs it. */
export interface Launch {
  flags(): Flags;
  run: typeof runWorkflow;
}

const HERE: Launch = { flags: () => parseFlags(process.argv.slice(2)), run: runWorkflow };

export function main(workflow: Workflow, bundle: Bundle, launch: Launch = HERE): Promise<void> {
  return runMain(() => start(workflow, bundle, launch.flags(), launch.run));
}

async function start(workflow: Workflow, bundle: Bundle, given: Flags, run: Launch["run"]): Promise<number> {
  const { definition } = workflow;
  const { program, command } = invokedAs(given.source);
  if (given.help) {
    console.log(helpFor(definition, command));
    return EXIT.done;
  }

  const progress = new Progress(process.stderr);
  const notify = (message: string): void => progress.say(message);
  const answers = globalThis.SPEXC_NO_QUESTIONS ? undefined : new Answers(progress);
  const flags = translateFlags(given, program, (message) => notify(`warning: ${message}`));
  // Temporal opens the store for itself.
  const isHere = run === runWorkflow;
  const newId = newRunId(definition.name);
  const store = await storeAt(isHere ? flags.store : undefined, () => loadEnv(program, newId));
  const runDir =
    flags["run-dir"] ??
    (flags.resume ? await latestRun(store, definition.name) : join(runsFolderOf(store), newId));
  const { signal, deadline, exitCode } = stopOnSignals(() => progress.afterKey());
  const outcome = await run(workflow, {
    ...(await optionsIn(flags, store)),
    store,
    runDir,
    runId: process.env["AGENTSPEX_RUN_ID"] ?? newId,
    program: programHash(bundle.bundleUrl),
    programCopy: flags.source && (await localStore.load(programCopyBeside(process.argv[1] ?? ""))),
    ...(await runInputsIn(flags, definition, notify)),
    sourceFolder: dirname(flags.source ?? ""),
    signal,
    deadline,
    env: (runId) => loadEnv(program, runId),
    openModel: (env, { replies }) => openModel(flags.replies ?? replies, env, notify),
    mounts: mountsIn(flags),
    privatePaths: privatePathsIn(flags),
    openTools: (env, workspace, mounts, { keyFiles, ...own }) =>
      bundle.openToolbox?.({
        ...toolOptions(bundle, flags, env, keyFiles),
        ...own,
        workspace,
        mounts,
        notify,
      }),
    wait: answers && byAsking((question, signal) => answers.ask(question, signal)),
    onEvent(event) {
      if (event.kind === "spend") noteModelCall();
      progress.report(event);
    },
  }).finally(() => {
    answers?.close();
    progress.close();
  });

  // The commands that are printed name the store without its password.
  const shown = { ...flags, store: store.location || flags.store };
  const invocation = { command, flags: shown, runDir, bundleUrl: bundle.bundleUrl };
  for (const line of closingLines(outcome, invocation)) progress.say(line);
  const text = resultText(outcome, invocation);
  if (text !== undefined) console.log(text);
  const status = shownStatus(outcome.status, outcome.failures);
  return status === "interrupted" ? exitCode() : EXIT[status];
}
