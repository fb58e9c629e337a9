import { randomUUID } from "node:crypto";
import { resolve as absolute } from "node:path";
import type * as clientSdk from "@temporalio/client";
import { readInputs, resolve, RUN_VARIABLES, type Definition, type Workflow } from "../../../core/index.js";
import type { Setup } from "../../../journal/entries.js";
import { NO_SPEND, type History } from "../../../journal/history.js";
import { isRun } from "../../../journal/reader.js";
import { withoutDigests } from "../../../journal/references.js";
import { Secrets } from "../../../journal/secrets.js";
import { packValue } from "../../../journal/values.js";
import { leaseRun } from "../../../journal/writer.js";
import { localStore } from "../../../storage/folder.js";
import { UsageError } from "../../exit.js";
import { acceptAnswer } from "../../run/answer.js";
import { checkVacant, makeRunFolder, refuseOccupied } from "../../run/folder.js";
import type { Outcome, RunOptions } from "../../run/index.js";
import { setupFor } from "../../run/setup.js";
import { failedItemsIn } from "../../failed-items.js";
import { listQuestions, shownQuestion } from "../../run/suspensions.js";
import { environmentOf } from "../../run/variables.js";
import { readMapFile } from "../../setup/data-file.js";
import type { RunRequest } from "../run-request.js";
import { NAMES, queueOf, WORKFLOW_QUEUE, type RunState } from "../protocol.js";
import { connect, loadPeer } from "../sdk.js";
import { openStore } from "../store/open.js";
import { Payloads } from "../store/payloads.js";
import { within, type BlobStore } from "../../../storage/store.js";
import { Follower, type FinalState } from "./follow.js";
import { isOnTemporal, LocalCopy } from "./local-copy.js";
import { rejoin } from "./rejoin.js";

export interface Destination {
  readonly address: string;
  readonly store?: string;
}

/** As `runWorkflow`, but workers do the work. When it returns, the run folder is that of a local run. */
export async function runOnTemporal(
  { definition }: Workflow,
  options: RunOptions,
  { address, store: location }: Destination,
): Promise<Outcome> {
  const { Client, Connection } = loadPeer("@temporalio/client");
  const env = options.env(options.runId);
  await checkFolder(definition, options);
  const store = await openStore(location, env);
  const { connection, namespace } = await connect(address, env, (given) => Connection.connect(given));
  try {
    return await runWith(new Client({ connection, namespace }), store, definition, options);
  } finally {
    await connection.close();
  }
}

async function checkFolder(definition: Definition, options: RunOptions): Promise<void> {
  const { runDir, resume } = options;
  if (definition.events) throw new UsageError("a workflow that waits for events cannot run on Temporal");
  if (resume && !(await isOnTemporal(runDir)) && !(await isRun(localStore, runDir)))
    throw new UsageError(`there is no run to resume in ${runDir}`);
  if (resume) return;
  if (await isOnTemporal(runDir)) refuseOccupied(runDir);
  if (options.answers?.length) throw new UsageError("only a resumed run has questions to answer");
  await checkVacant(localStore, runDir, setupFor(definition, options));
  readInputs(definition, options.inputs ?? {});
}

async function runWith(
  client: clientSdk.Client,
  store: BlobStore,
  definition: Definition,
  options: RunOptions,
): Promise<Outcome> {
  const { runDir, resume, privatePaths = [] } = options;
  const env = options.env(options.runId);
  const secrets = new Secrets(env, definition.keys);
  const workspace = options.workspace && absolute(options.workspace);
  const queue = queueOf(definition.name, options.program);
  makeRunFolder(runDir);
  const lease = await leaseRun(localStore, runDir);
  try {
    const known = await LocalCopy.open(runDir, store);
    if (resume && workspace && workspace !== known?.link.workspace)
      throw new UsageError("a run keeps the workspace that it started with");
    const paths = { workspace, privatePaths: [...privatePaths, store.location] };
    const copy = known ?? (await LocalCopy.create(runDir, store, definition.name, paths));
    const { run, files } = copy.link;
    const payloads = new Payloads(within(store, run), secrets);
    const follower = new Follower(client, run, payloads, options);
    if (known && (await isRun(localStore, runDir))) await copy.download(env);

    if (!known || !(await rejoin(client, run, follower, queue, options))) {
      const history = await copy.download(env);
      if (known && !history && !(await payloads.find("begun")))
        throw new UsageError(
          `${store.location} does not have the run ${run}. Use the --store that it started with`,
        );
      // The answers are only checked here. The owner records them, unless it refuses the run.
      for (const answer of options.answers ?? []) await acceptAnswer(history, answer);
      const setup = await copy.sendFiles(definition, options, history, (message) => follower.say(message));
      const order = await payloads.send(
        await requestFor(definition, options, setup, history, files, secrets),
      );
      await payloads.sendAs("begun", true);
      await copy.upload();
      const state: RunState = { job: { run, queue, order, epoch: randomUUID() } };
      await client.workflow.start(NAMES.run, { workflowId: run, taskQueue: WORKFLOW_QUEUE, args: [state] });
    } else await copy.upload();
    follower.say(`Temporal workflow: ${run}`);

    const final = await follower.follow();
    const history = await copy.download(env);
    if (final.kind !== "refused") return outcomeOf(final, history, secrets);
    if (!history) copy.discard();
    throw final.isUsage
      ? new UsageError(final.message)
      : new Error(`a worker refused the run: ${final.message}`);
  } finally {
    await lease.release();
  }
}

async function requestFor(
  definition: Definition,
  options: RunOptions,
  { runId, inputs, overrides, budget, replies }: Setup,
  history: History | undefined,
  files: RunRequest["files"],
  secrets: Secrets,
): Promise<RunRequest> {
  const { env } = secrets;
  const needs = resolve(definition.needs ?? {}, { ...environmentOf(env), env: (name) => env[name] ?? "" });
  const variables = (needs.env ?? []).flatMap(({ name }) => {
    const value = secrets.has(name) || RUN_VARIABLES.includes(name) ? undefined : env[name];
    return value === undefined ? [] : [[name, value] as const];
  });
  return {
    runId,
    inputs: packValue(inputs),
    overrides,
    budget,
    concurrency: options.concurrency,
    variables: Object.fromEntries(variables),
    replies:
      replies === undefined ? undefined : { path: replies, script: packValue(await readMapFile(replies)) },
    answers: options.answers && { given: options.answers, lines: history?.entries.length ?? 0 },
    files,
  };
}

function outcomeOf(
  final: Exclude<FinalState, { kind: "refused" }>,
  history: History | undefined,
  secrets: Secrets,
): Outcome {
  return {
    isResumable: true,
    reused: 0,
    ...final,
    result: final.status === "done" ? withoutDigests(history?.end?.result ?? null) : null,
    questions: listQuestions(
      final.status === "paused" ? (history?.waiting.map((each) => shownQuestion(each, secrets)) ?? []) : [],
    ),
    warnings: history?.warnings ?? [],
    failures: history ? failedItemsIn(history) : [],
    spend: history?.spend ?? NO_SPEND,
    elapsed: history?.elapsed ?? 0,
  };
}
