/** Starts, resumes and follows the runs of an application. */

import { EventEmitter, on } from "node:events";
import { basename, join } from "node:path";
import {
  messageOf,
  type Budget,
  type PartialOf,
  type StepInfo,
  type Value,
  type Workflow,
} from "../../core/index.js";
import type { ItemReport, Warning } from "../../journal/entries.js";
import type { Spend } from "../../journal/history.js";
import { localStore } from "../../storage/folder.js";
import { stableKey } from "../../storage/store.js";
import { countFailures } from "../failed-items.js";
import { newRunId, runsFolderOf } from "../run-folders.js";
import type { HostEvent, PartialEvent } from "../run/index.js";
import type { Waiting } from "../suspension.js";
import { Timers } from "../timers.js";
import { sendEvent } from "../waits/send.js";
import { foldersToWake, keepFindable, wake } from "./due.js";
import { inputsFrom, type Given } from "./files.js";
import { launch, questionOf, type Launch } from "./launch.js";
import type { DueOptions, Question, ResumeOptions, StartOptions, StoreOption } from "./options.js";
import { keepOnly } from "./stored.js";
import { toolboxFor } from "./toolbox.js";

export type Outcome<Result> = Done<Result> | PartlyDone<Result> | Unfinished;

export interface Done<Result> extends Totals {
  readonly status: "done";
  readonly result: Result;
}

/** A run that reached its end with failed items. `resume` with `retryFailed` runs those again. */
export interface PartlyDone<Result> extends Totals {
  readonly status: "partial";
  readonly result: Result;
  readonly message: string;
}

/** A run that `resume` can continue. */
export interface Unfinished extends Totals {
  readonly status: "failed" | "paused" | "interrupted";
  readonly message: string;
  /** The step that failed, if one did. */
  readonly step?: StepInfo;
  /** The limit that paused it, if one did. */
  readonly spentLimit?: keyof Budget;
  readonly questions: readonly Question[];
  /** The events and times that a paused run waits for. */
  readonly waits: readonly Waiting[];
}

interface Totals {
  readonly runDir: string;
  /** Of the whole run, resumed or not. */
  readonly usage: Spend;
  readonly warnings: readonly Warning[];
  /** The items that loops have listed as their `failures`. */
  readonly failures: readonly ItemReport[];
}

export interface Running<Result> {
  readonly runDir: string;
  /** Rejects only if the run cannot start, in which case nothing has been made or changed. */
  readonly outcome: Promise<Outcome<Result>>;
  /** The events from now until the run stops. None comes before the caller's next `await`. */
  events(): AsyncIterable<HostEvent>;
  /** The `partial` and `restart` events of the step with this name or id, whose `output` is `Reply`. */
  partials<Reply = Result>(step: string): AsyncIterable<PartialEvent<PartialOf<Reply>>>;
}

/** What `run` throws for a run that started and is not done. */
export class RunError extends Error {
  override name = "RunError";

  constructor(readonly outcome: PartlyDone<Value> | Unfinished) {
    super(outcome.message);
  }
}

/** What `resumeDue` throws if some runs cannot start. `outcomes` are those of the others. */
export class DueError extends AggregateError {
  override name = "DueError";

  constructor(
    errors: readonly unknown[],
    readonly outcomes: readonly Outcome<Value>[],
  ) {
    super(errors, `a run that is due cannot be resumed: ${messageOf(errors[0])}`);
  }
}

/** Runs a workflow to its result. */
export async function run<Input, Result extends Value>(
  workflow: Workflow<Input, Result>,
  inputs: Given<NoInfer<Input>>,
  options: StartOptions = {},
): Promise<Result> {
  const outcome = await start(workflow, inputs, options).outcome;
  if (outcome.status !== "done") throw new RunError(outcome);
  return outcome.result;
}

export function start<Input, Result extends Value>(
  workflow: Workflow<Input, Result>,
  inputs: Given<NoInfer<Input>>,
  options: StartOptions = {},
): Running<Result> {
  const runId = newRunId(workflow.definition.name);
  const { store = localStore } = options;
  const runDir = stableKey(store, options.runDir ?? join(runsFolderOf(store), runId));
  return follow(workflow, { ...options, runId, runDir }, inputs);
}

/** Continues a run with the inputs that it had. No call that it has finished is made again. */
export function resume<Result extends Value>(
  workflow: Workflow<never, Result>,
  options: ResumeOptions,
): Running<Result> {
  const runDir = stableKey(options.store ?? localStore, options.runDir);
  return follow(workflow, { ...options, runId: basename(runDir), runDir, resume: true });
}

/**
 * Sends an event to a run that is paused, or running in any process. It is durable once this resolves, which is to false
 * if `key` has sent it before. Throws `EventRefused` if no step could take it.
 */
export async function send(
  runDir: string,
  event: string,
  payload: Value = {},
  { key, store = localStore }: StoreOption & { key?: string } = {},
): Promise<boolean> {
  return (await sendEvent(store, stableKey(store, runDir), { name: event, payload, key })).isNew;
}

/**
 * Resumes the runs of these workflows whose time has come, that were sent an event, or whose process has died, and reads
 * no others. A run takes the build that it began on, or else the first of its name. If some cannot start, it throws a
 * `DueError` once the rest have stopped, and a later call tries those again.
 */
export async function resumeDue<Result extends Value>(
  workflows: readonly Workflow<never, Result>[],
  { store = localStore, folder: given, maxRuns = 8, keep, ...options }: DueOptions = {},
): Promise<Outcome<Result>[]> {
  if (keep !== undefined) await keepOnly(keep, { store, folder: given ?? runsFolderOf(store) });
  const outcomes: Outcome<Result>[] = [];
  const errors: unknown[] = [];
  const onError = (error: unknown): number => errors.push(error);
  for (const folder of await foldersToWake(store, given)) {
    const fire = async (id: string): Promise<boolean> =>
      !options.signal?.aborted &&
      (await wake(workflows, { store, folder, id }, async (workflow, own) => {
        const outcome = await follow(workflow, { ...options, ...own, runId: id, resume: true }).outcome;
        outcomes.push(outcome);
        return outcome;
      }));
    await Timers.ofRuns(store, folder).fireDue({ fire, width: maxRuns, onError }).catch(onError);
  }
  if (errors.length > 0) throw new DueError(errors, outcomes);
  return outcomes;
}

export function follow<Result extends Value>(
  workflow: Workflow<never, Result>,
  options: Launch,
  inputs?: unknown,
): Running<Result> {
  const emitter = new EventEmitter().setMaxListeners(0);
  let hasStopped = false;
  const outcome = execute(workflow, inputs, {
    ...options,
    onEvent: (event) => void emitter.emit("event", event),
    isListening: () => emitter.listenerCount("event") > 0,
  });
  const stop = (): void => void ((hasStopped = true), emitter.emit("stop"));
  // This also keeps a failure from ending the process while its caller is still reading events.
  outcome.then(stop, stop);
  const events = (): AsyncIterable<HostEvent> =>
    flattened(hasStopped ? [] : on(emitter, "event", { close: ["stop"] }));
  return { runDir: options.runDir, outcome, events, partials: (step) => partialsIn(events(), step) };
}

async function execute<Result extends Value>(
  workflow: Workflow<never, Result>,
  given: unknown,
  options: Launch,
): Promise<Outcome<Result>> {
  const { definition } = workflow;
  if (definition.version === undefined)
    throw new Error(
      `${definition.name} was built as a module of another workflow. Build its file alone to run it`,
    );
  const inputs = await inputsFrom(definition, given, (message) =>
    options.onEvent?.({ kind: "notice", message }),
  );
  const bundle = { openToolbox: await toolboxFor(definition, options), config: definition.config };
  const { store = localStore, runDir } = options;
  const onOpen: Launch["onOpen"] = definition.hasWaits ? () => keepFindable(store, runDir) : undefined;
  const outcome = await launch(
    { workflow, bundle, hash: definition.version },
    { onOpen, ...options, ...inputs, hasTimers: true },
  );
  const { status, message = "", failure, failures, spentLimit } = outcome;
  const totals = { runDir, usage: outcome.spend, warnings: outcome.warnings, failures };
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- It is what this workflow returned.
  const result = outcome.result as Result;
  if (status === "done")
    return failures.length > 0
      ? { status: "partial", result, message: countFailures(failures), ...totals }
      : { status, result, ...totals };
  const questions = outcome.questions.map(questionOf);
  return {
    status,
    message,
    step: failure?.step,
    spentLimit,
    questions,
    waits: outcome.waits ?? [],
    ...totals,
  };
}

async function* flattened(emitted: AsyncIterable<HostEvent[]> | never[]): AsyncIterable<HostEvent> {
  for await (const events of emitted) yield* events;
}

async function* partialsIn<Reply>(
  events: AsyncIterable<HostEvent>,
  step: string,
): AsyncIterable<PartialEvent<Reply>> {
  for await (const event of events) {
    if (event.kind !== "partial" && event.kind !== "restart") continue;
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- The caller names the step's type.
    if (event.step.name === step || event.step.id === step) yield event as PartialEvent<Reply>;
  }
}
