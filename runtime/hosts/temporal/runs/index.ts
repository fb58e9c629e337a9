import { resolve as absolute } from "node:path";
import { readInputs, resolve, RUN_VARIABLES, type Definition, type Workflow } from "../../../core/index.js";
import { keyOf } from "../../../journal/entries.js";
import { NO_SPEND, type History } from "../../../journal/history.js";
import { isRun, readRun } from "../../../journal/reader.js";
import { withoutDigests } from "../../../journal/references.js";
import { Secrets } from "../../../journal/secrets.js";
import { packValue } from "../../../journal/values.js";
import { leaseRun } from "../../../journal/writer.js";
import { localStore } from "../../../storage/folder.js";
import { UsageError } from "../../exit.js";
import { failedItemsIn } from "../../failed-items.js";
import { acceptAnswer } from "../../run/answer.js";
import { checkVacant, makeRunFolder, refuseOccupied } from "../../run/folder.js";
import type { Outcome, RunOptions } from "../../run/index.js";
import { setupFor } from "../../run/setup.js";
import { listQuestions, shownQuestion, waitsIn } from "../../run/suspensions.js";
import { environmentOf } from "../../run/variables.js";
import { readMapFile } from "../../setup/data-file.js";
import { Refused, type Runs } from "../client.js";
import type { Cluster } from "./cluster.js";
import type { Stop } from "../protocol.js";
import { follow } from "./follow.js";
import { readLink, type WorkflowLink } from "./link.js";
import { LocalCopy } from "./local-copy.js";
import { readOutput } from "./output.js";
import { answerKeyOf, queueOf, StoredRun, type RunRequest } from "./stored-run.js";

/** One call of `runOnTemporal`. */
interface Call {
  readonly definition: Definition;
  readonly options: RunOptions;
  readonly runs: Runs;
  readonly run: StoredRun;
  readonly copy: LocalCopy;
  readonly secrets: Secrets;
  readonly notify: (message: string) => void;
}

/** Lets a run wait as it did before, unless a worker has taken its new settings. */
type Undo = () => Promise<void>;

/** As `runWorkflow`, but workers do the work. `connect` is called once the run has been checked. Progress is a notice unless `show` takes it. */
export async function runOnTemporal(
  { definition }: Workflow,
  options: RunOptions,
  connect: () => Promise<Cluster>,
  show?: (progress: string) => void,
): Promise<Outcome> {
  const { runDir, privatePaths = [] } = options;
  const link = await readLink(runDir);
  const workspace = options.workspace && absolute(options.workspace);
  await checkFolder(definition, { ...options, workspace }, link);
  const { runs, store, address } = await connect();
  makeRunFolder(runDir);
  const lease = await leaseRun(localStore, runDir);
  try {
    if (link && !(await isRun(localStore, runDir)) && (await store.list(link.run)).length === 0)
      throw new UsageError(
        `${store.location} does not have the run ${link.run}. Use the --store that it started with`,
      );
    const paths = { workspace, privatePaths: [...privatePaths, store.location] };
    const copy = link
      ? new LocalCopy(runDir, link, store)
      : await LocalCopy.create(runDir, store, definition.name, paths);
    const run = new StoredRun(store, copy.link.run);
    const secrets = new Secrets(options.env(options.runId), definition.keys);
    const notify = (message: string): void => options.onEvent?.({ kind: "notice", message });
    const call = { definition, options, runs, run, copy, secrets, notify };
    const closeOutput = await readOutput(run, show ?? notify);
    let undo: Undo | undefined;
    const stop = await (async () => {
      const isJoined = link !== undefined && (await rejoin(call));
      const ending = link && !isJoined && (await unseenEnding(call));
      if (ending) return ending;
      if (!isJoined) undo = await start(call, address);
      (show ?? notify)(`Temporal workflow: ${run.id}`);
      return await follow(runs, run, { ...options, secrets, notify }).catch((error) =>
        onRefusal(error, call, undo),
      );
    })().finally(closeOutput);
    const outcome = await outcomeOf(stop, call);
    if (stop.status === "failed") await undo?.();
    return outcome;
  } finally {
    await lease.release();
  }
}

async function checkFolder(definition: Definition, options: RunOptions, link?: WorkflowLink): Promise<void> {
  const { runDir, resume, workspace } = options;
  if (resume && !link && !(await isRun(localStore, runDir)))
    throw new UsageError(`there is no run to resume in ${runDir}`);
  if (resume && workspace && workspace !== link?.workspace)
    throw new UsageError("a run keeps the workspace that it started with");
  if (resume) return;
  if (link) refuseOccupied(runDir);
  if (options.answers?.length) throw new UsageError("only a resumed run has questions to answer");
  await checkVacant(localStore, runDir, setupFor(definition, options));
  readInputs(definition, options.inputs ?? {});
}

/** Gives an open workflow its answers. Returns false if there is none, or it waits and must make way for new settings. */
async function rejoin({ options, runs, run, copy, secrets, notify }: Call): Promise<boolean> {
  const open = await runs.find(run.id);
  if (!open) return false;
  if (!open.isCurrent || hasSettings(options) || (await copy.lead()) > 0) {
    if (!open.isWorking) return false;
    throw new UsageError(
      open.isCurrent
        ? `${run.id} is in progress, so its settings cannot change. Follow it with --resume alone, stop it with Ctrl-C, and resume it again`
        : `${run.id} is in progress on a worker of an earlier spexc. Let it finish, or stop those workers and resume it`,
    );
  }
  const history = await copy.download(secrets.env);
  await copy.removeJournal();
  const accepted = [];
  for (const given of options.answers ?? []) accepted.push(await acceptAnswer(history, given));
  for (const answer of accepted) {
    const question = history?.questions.get(keyOf(answer));
    if (question) await run.saveAnswer(answerKeyOf(question), answer.text);
  }
  if ((await run.request())?.program !== options.program)
    notify("The program has changed, but the run continues with the one that it has.");
  await runs.wake(run.id);
  return true;
}

/** A run that has ended with nobody following it is reported, and is not run again on what may be another program. */
async function unseenEnding({ options, copy, secrets }: Call): Promise<Stop | undefined> {
  if (hasSettings(options) || options.answers?.length || (await copy.lead()) >= 0) return undefined;
  const { status, message } = (await copy.download(secrets.env))?.end ?? {};
  return status === "done" || status === "failed" ? { status, message } : undefined;
}

function hasSettings({ inputs, overrides, budget, replies, retryFailed = false }: RunOptions): boolean {
  return (
    Object.keys({ ...inputs, ...overrides, ...budget }).length > 0 || replies !== undefined || retryFailed
  );
}

async function start(call: Call, address: string): Promise<Undo> {
  const { definition, options, runs, run, copy, secrets, notify } = call;
  const { program, concurrency, answers, retryFailed } = options;
  const history = options.resume ? await copy.download(secrets.env) : undefined;
  const isWaiting = history && (await runs.find(run.id))?.isCurrent && (await copy.lead()) <= 0;
  const replaced = isWaiting ? await run.request() : undefined;
  if (replaced) await copy.removeJournal();
  // The answers are only checked here. A worker records them, unless it refuses the run.
  for (const answer of answers ?? []) await acceptAnswer(history, answer);
  const { runId, inputs, overrides, budget, replies } = await copy.keepFiles(
    definition,
    options,
    history,
    notify,
  );
  const request: RunRequest = {
    program,
    address,
    runId,
    overrides,
    budget,
    concurrency,
    inputs: packValue(inputs),
    variables: variablesOf(definition, secrets),
    replies:
      replies === undefined ? undefined : { path: replies, script: packValue(await readMapFile(replies)) },
    files: copy.link.files,
    lines: history?.entries.length ?? 0,
    pausesOnOutage: options.sharedAccount !== undefined,
    once: { answers, retryFailed },
  };
  if (options.resume) await runs.terminate(run.id, "spexc run --resume starts it again");
  await run.saveRequest(request);
  await copy.save({ store: run.store.location });
  await copy.upload();
  const job = { queue: queueOf(definition.name) };
  await runs.start(run.id, job);
  return async () => {
    if (!replaced) return;
    const after = await readRun(run.store, run.id);
    if (after.entries.length > request.lines) return;
    if (mayWakeItself(after)) await copy.removeJournal();
    await run.saveRequest(replaced);
    await runs.start(run.id, job);
    notify("The run goes on waiting, with the settings that it had.");
  };
}

function mayWakeItself(history: History): boolean {
  return waitsIn(history).length > 0 || history.setup.events !== undefined;
}

function variablesOf(definition: Definition, secrets: Secrets): RunRequest["variables"] {
  const { env } = secrets;
  const needs = resolve(definition.needs ?? {}, { ...environmentOf(env), env: (name) => env[name] ?? "" });
  const names = (needs.env ?? []).map(({ name }) => name);
  const isSent = (name: string): boolean => !secrets.has(name) && !RUN_VARIABLES.includes(name);
  return Object.fromEntries(
    names.filter(isSent).flatMap((name) => (env[name] === undefined ? [] : [[name, env[name]]])),
  );
}

async function onRefusal(error: unknown, { run, copy, secrets }: Call, undo?: Undo): Promise<never> {
  if (!(error instanceof Refused)) throw error;
  if (!(await copy.download(secrets.env))) {
    copy.discard();
    await run.store.remove(run.id);
  }
  await undo?.();
  throw error.isUsage
    ? new UsageError(error.message)
    : new Error(`a worker refused the run: ${error.message}`);
}

async function outcomeOf(stop: Stop, { copy, secrets, notify }: Call): Promise<Outcome> {
  const history: History | undefined = await copy.download(secrets.env);
  const isPaused = stop.status === "paused";
  const waits = history && isPaused ? waitsIn(history) : [];
  if (stop.isWaiting && history && mayWakeItself(history)) await copy.removeJournal();
  if (stop.isWaiting && waits.length > 0)
    notify("Temporal wakes the run. Resume it only to follow it and fetch its result.");
  return {
    isResumable: true,
    reused: 0,
    ...stop,
    waits,
    result: stop.status === "done" ? withoutDigests(history?.end?.result ?? null) : null,
    questions: listQuestions(
      (isPaused && history?.waiting.map((each) => shownQuestion(each, secrets))) || [],
    ),
    warnings: history?.warnings ?? [],
    failures: history ? failedItemsIn(history) : [],
    spend: history?.spend ?? NO_SPEND,
    elapsed: history?.elapsed ?? 0,
  };
}
