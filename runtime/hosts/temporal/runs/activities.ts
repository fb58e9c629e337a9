import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { asMap, Interruption, messageOf, parseJson, Paused } from "../../../core/index.js";
import { keyOf, type FileChanges, type Question } from "../../../journal/entries.js";
import { readRun, readRunIfAny } from "../../../journal/reader.js";
import { Secrets } from "../../../journal/secrets.js";
import { Snapshots } from "../../../journal/snapshots.js";
import { unpackValue } from "../../../journal/values.js";
import { fetchFiles } from "../../../journal/versions.js";
import { scriptedModel } from "../../../model/scripted.js";
import { localDirOf, type Store } from "../../../storage/store.js";
import type { Child } from "../../children/child.js";
import { runChild } from "../../children/run-child.js";
import type { Flags } from "../../cli/flags.js";
import { locate } from "../../cli/locate.js";
import type { Progress } from "../../cli/progress.js";
import { mountsIn, privatePathsIn, toolOptions } from "../../cli/tool-setup.js";
import { UsageError } from "../../exit.js";
import { runWorkflow, type Outcome, type RunOptions } from "../../run/index.js";
import { listQuestions } from "../../run/suspensions.js";
import { loadEnv } from "../../setup/environment.js";
import { wakeTimeOf } from "../../suspension.js";
import { checkEvent, EventRefused, Inbox, type SentEvent } from "../../waits/inbox.js";
import { realTime } from "../../waits/time.js";
import { answerMismatch } from "../../waits/typed.js";
import { Refused } from "../client.js";
import { MAX_CHILDREN, type Message, type Stop } from "../protocol.js";
import type { Attempt } from "../worker.js";
import { withLease } from "./attempt-store.js";
import { writeOutput } from "./output.js";
import type { Program, Programs } from "./programs.js";
import { answerKeyOf, StoredRun, type RunRequest } from "./stored-run.js";

/** A run that waits for longer frees its slot and its memory. */
const LONGEST_SLEEP_SECONDS = 1;
/** These keep an activity's result small. The journal has all of it. */
const LIMITS = { questions: 500, prompt: 200, message: 10_000 };

const PAUSING: RunOptions["sharedAccount"] = {
  pay: (_call, signal, ask) => ask(signal).catch((error: unknown) => pauseFor(error, signal)),
  payForTool: (_call, _target, signal, run) => run(signal).catch((error: unknown) => pauseFor(error, signal)),
};

export interface WorkerSetup {
  readonly store: Store;
  readonly programs: Programs;
  /** Those that set up tools. Keys, sandboxes and mounts are the worker's, never the caller's. */
  readonly flags: Flags;
  readonly say: (message: string) => void;
}

/** A run with all that an attempt needs to advance it. */
interface Opened {
  readonly run: StoredRun;
  readonly request: RunRequest;
  readonly program: Program;
  readonly secrets: Secrets;
}

/** The activities of the runs of one workflow. */
export class RunActivities {
  constructor(
    private readonly current: Program,
    private readonly worker: WorkerSetup,
  ) {}

  readonly advance = async (attempt: Attempt): Promise<Stop> => {
    const { id } = attempt;
    const stop = await this.attempt(attempt, id, id, async (opened, options) => {
      const { run, request, program, secrets } = opened;
      this.worker.say(`${id}: started on this worker`);
      const history = await readRunIfAny(run.store, id);
      const isNew = (history?.entries.length ?? 0) === request.lines;
      // The journal knows the workspace only from the first tool call on. Until then it is as the caller sent it.
      if (!history?.files.length) await restoreWorkspace(run, request.files);
      const asked = new Map<string, Question>();
      const outcome = await runWorkflow(program.workflow, {
        ...options,
        ...(isNew && request.once),
        resume: history !== undefined,
        handsOverChildren: true,
        startChild: attempt.startChild,
        wait: async ({ question }, signal) => question && (await answerTo(question, signal, run, asked)),
      }).catch((error: unknown) => {
        // A run that has been accepted may have no caller to tell, so it waits for a worker that can run it.
        throw isNew ? new Refused(secrets.mask(messageOf(error)), error instanceof UsageError) : error;
      });
      // A failure that the journal lacks is the store's, and not the run's.
      if (outcome.status === "failed" && outcome.isResumable && !(await readRun(run.store, id)).end)
        throw new Error(outcome.message);
      return stopOf(outcome, [...asked.values()], opened);
    });
    this.worker.say(`${id}: ${stop.status}`);
    return stop;
  };

  readonly advanceChild = (attempt: Attempt, child: Child): Promise<Outcome["status"]> =>
    this.attempt(attempt, child.runDir, join(child.runDir, child.folder), async ({ program }, options) => {
      this.worker.say(`${attempt.id}: started on this worker`);
      return (await runChild(program.workflow, child, options)).status;
    });

  readonly deliver = async ({ id }: Attempt, message: Message): Promise<string | undefined> => {
    const { run, program } = await this.open(id);
    if (message.kind === "answer") {
      const { key, text } = message;
      const question = (await readRun(run.store, id)).waiting.find((each) => answerKeyOf(each) === key);
      const problem = question && text !== null ? answerMismatch(question, text) : undefined;
      if (problem === undefined) await run.saveAnswer(key, text);
      return problem;
    }
    try {
      const event = eventIn(message);
      checkEvent(program.workflow.definition.events ?? [], event);
      return void (await new Inbox(run.store, id).add(event, () => message.at));
    } catch (error) {
      if (error instanceof EventRefused) return error.message;
      throw error;
    }
  };

  private async open(id: string): Promise<Opened> {
    const { store } = this.worker;
    const run = new StoredRun(store, id);
    const request = await run.request();
    const advice = "`spexc run` and every worker must have the same --store";
    if (!request) throw new Refused(`${store.location} has no run ${id}. ${advice}`, false);
    const program = await this.worker.programs.get(request.program, this.current);
    const secrets = new Secrets(loadEnv(program.source, ""), program.workflow.definition.keys);
    return { run, request, program, secrets };
  }

  private async attempt<T>(
    attempt: Attempt,
    id: string,
    leased: string,
    action: (opened: Opened, options: RunOptions) => Promise<T>,
  ): Promise<T> {
    const found = await this.open(id);
    return await withLease(this.worker.store, leased, attempt.signal, async (store) => {
      const opened = { ...found, run: new StoredRun(store, id) };
      const output = writeOutput(opened.run);
      try {
        return await action(opened, this.optionsFor(opened, attempt, output.progress));
      } catch (error) {
        // Temporal keeps the message.
        throw error instanceof Refused ? error : new Error(opened.secrets.mask(messageOf(error)));
      } finally {
        await output.close();
      }
    });
  }

  private optionsFor(opened: Opened, { signal, deadline }: Attempt, progress: Progress): RunOptions {
    const { run, request, program, secrets } = opened;
    const { runId, overrides, budget, concurrency, replies } = request;
    const flags = { ...this.worker.flags, source: program.source };
    const variables = Object.entries(request.variables).filter(([name]) => !secrets.has(name));
    return {
      runId,
      overrides,
      budget,
      concurrency,
      signal,
      deadline,
      store: run.store,
      runDir: run.id,
      program: request.program,
      inputs: asMap(unpackValue(request.inputs)),
      replies: replies?.path,
      mounts: mountsIn(flags),
      privatePaths: privatePathsIn(flags),
      sharedAccount: request.pausesOnOutage ? PAUSING : undefined,
      time: realTime(LONGEST_SLEEP_SECONDS),
      env: (id) => ({ ...loadEnv(program.source, id), ...Object.fromEntries(variables) }),
      openModel: () =>
        replies ? scriptedModel(asMap(unpackValue(replies.script))) : this.worker.programs.modelOf(program),
      openTools: (_env, workspace, mounts, { warn, tmp }) =>
        program.bundle.openToolbox?.({
          // A mount may hold the store, in which tools could change a journal.
          ...toolOptions(program.bundle, flags, loadEnv(program.source, runId), [run.store.location]),
          workspace,
          mounts,
          warn,
          tmp,
          notify: (message) => progress.say(message),
        }),
      onEvent: (event) => progress.report(event),
    };
  }
}

/** A run never waits for an answer in memory. It pauses, and is woken when the store has one. */
async function answerTo(
  question: Question,
  signal: AbortSignal | undefined,
  run: StoredRun,
  asked: Map<string, Question>,
): Promise<string | undefined> {
  const key = answerKeyOf(question);
  const answer = await run.answer(key);
  if (typeof answer === "string" || signal?.aborted) return (asked.delete(key), answer ?? undefined);
  if (answer === null) return undefined;
  asked.set(key, question);
  // An `input` takes its default only once the caller has said that there is no answer.
  if (question.about === "input" && question.until === undefined)
    throw new Paused("the run waits for an answer");
  return undefined;
}

function pauseFor(error: unknown, signal: AbortSignal | undefined): never {
  throw error instanceof Interruption && !signal?.aborted ? new Paused(error.message) : error;
}

async function restoreWorkspace({ store, id }: StoredRun, files: FileChanges): Promise<void> {
  if (files.length === 0) return;
  const folder = localDirOf(store, id);
  mkdirSync(join(folder, "workspace"), { recursive: true, mode: 0o700 });
  await fetchFiles(files, store, id);
  if (!(await new Snapshots(join(folder, "workspace"), folder).restore(files)))
    throw new Refused("the store lacks some of the workspace's files", false);
}

function stopOf(outcome: Outcome, asked: readonly Question[], { program, secrets }: Opened): Stop {
  const { status, message, failure, spentLimit, isResumable, needsRetry, reused } = outcome;
  const { waits = [], children = [] } = outcome;
  const open = new Map([...asked, ...outcome.questions].map((each) => [answerKeyOf(each), each]));
  const questions = listQuestions(status === "paused" ? [...open.values()] : []);
  const due = wakeTimeOf(waits);
  return {
    status,
    spentLimit,
    isResumable,
    needsRetry,
    reused,
    message: message && secrets.mask(message).slice(0, LIMITS.message),
    // A stack means nothing on another machine.
    failure: failure && {
      step: failure.step,
      site: {},
      place: locate(failure.site, program.bundle.bundleUrl),
    },
    isWaiting: status === "paused" && !spentLimit && questions.length + waits.length + children.length > 0,
    children: children.slice(0, MAX_CHILDREN),
    wakeAt: due === undefined ? undefined : Date.parse(due),
    questions: questions.slice(0, LIMITS.questions).map((question) => ({
      id: keyOf(question),
      key: answerKeyOf(question),
      about: question.about,
      prompt: secrets.mask(question.prompt).slice(0, LIMITS.prompt),
      until: question.until,
    })),
  };
}

export function eventIn({ name, key, payload }: Message & { kind: "event" }): SentEvent {
  return { name, key, payload: parseJson(JSON.stringify(payload, refuseRounded)) };
}

/** Temporal's SDK has parsed the signal, and so has rounded any long integer. */
function refuseRounded(_key: string, value: unknown): unknown {
  if (!Number.isInteger(value) || Number.isSafeInteger(value)) return value;
  throw new EventRefused("a signal cannot carry so long an integer. Use `spexc runs send`", "invalid");
}
