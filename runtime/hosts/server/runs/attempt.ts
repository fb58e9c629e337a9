import { dirname } from "node:path";
import { asMap, lookUp, messageOf, Paused } from "../../../core/index.js";
import { firstKeyOf, questionKey, type Question } from "../../../journal/entries.js";
import { isRun } from "../../../journal/reader.js";
import { withoutDigests } from "../../../journal/references.js";
import { Secrets } from "../../../journal/secrets.js";
import { packValue, unpackValue } from "../../../journal/values.js";
import { countFailures } from "../../failed-items.js";
import { launch, questionOf, type Launch } from "../../library/launch.js";
import type { HostEvent, Outcome } from "../../run/index.js";
import { privatePathsOf } from "../../setup/private-paths.js";
import type { Metrics } from "../metrics.js";
import { foldersOf, type WorkflowVersion } from "../served.js";
import { offsetIn } from "../triggers/cron.js";
import type { Feeds } from "./feed.js";
import type { RecordStore, RunRecord } from "./record.js";

/** How an attempt leaves the record. A run that was stopped is `queued` again. */
export type Ending = Pick<RunRecord, "status" | "result" | "message" | "spentLimit" | "waits"> & {
  /** Which step failed, and where it is written. */
  readonly place?: string;
  readonly children?: Outcome["children"];
};

/** A run that waits for longer frees its slot and its memory. */
const LONGEST_SLEEP_SECONDS = 1;
/** Thousands of events stay in memory, so one holds no longer arguments or result. */
const MAX_CALL_LENGTH = 32_000;

/** Starts the run, or resumes it if it has a journal, and runs it until it pauses or ends. */
export async function attempt(
  run: RunRecord,
  served: WorkflowVersion,
  registry: { records: RecordStore; feeds: Pick<Feeds, "add" | "isFollowed"> },
  settings: Partial<Launch>,
  metrics?: Metrics,
): Promise<Ending> {
  const { records, feeds } = registry;
  const [asked, used] = [new Set<string>(), new Set<string>()];
  let secrets = new Secrets(process.env);

  const onEvent = ({ kind, ...event }: HostEvent): void => {
    if ("spend" in event) run.usage = event.spend;
    if ("usage" in event && event.usage) metrics?.modelCalled(run.workflow, event.usage);
    const json = JSON.stringify(event);
    const isTooLong = json.length > MAX_CALL_LENGTH && kind.startsWith("tool-");
    const short = isTooLong && { ...event, arguments: undefined, value: undefined, isTooLong };
    feeds.add(run.id, kind, short ? JSON.stringify(short) : json);
  };
  // A run never waits for an answer in memory: it pauses, and frees its slot.
  const ask = (recorded: Question, signal?: AbortSignal): string | undefined => {
    const seal = questionKey(recorded);
    const answer = lookUp(run.answers, seal);
    // It stays in the record until the journal is sure to have it. A question that is asked again has another seal.
    if (answer !== undefined) return (used.add(seal), answer);
    if (signal?.aborted) return void asked.delete(seal);
    const { until, schema, hasDefault } = recorded;
    const question = { ...questionOf(recorded), id: idOf(recorded, run) };
    run.questions = [
      ...run.questions.filter((each) => each.seal !== seal),
      { ...question, seal, until, schema, hasDefault },
    ];
    asked.add(seal);
    feeds.add(run.id, "question", JSON.stringify(question));
    if (question.about === "input" && !run.isUnattended && until === undefined)
      throw new Paused("the run waits for an answer");
    return undefined;
  };

  try {
    const options = await launchFor(run, served, records, settings);
    secrets = new Secrets(options.env ?? {}, served.workflow.definition.keys);
    const outcome = await launch(served, {
      ...options,
      wait: async ({ question }, signal) => question && ask(question, signal),
      longestSleep: LONGEST_SLEEP_SECONDS,
      onEvent,
      isListening: () => feeds.isFollowed(run.id),
    });
    if (outcome.status === "paused") for (const seal of used) delete run.answers[seal];
    if (outcome.isResumable && outcome.status !== "interrupted") run.version = served.hash;
    // A run that was stopped may not have recorded the retry.
    if (outcome.status !== "interrupted") run.retryFailed = undefined;
    run.usage = outcome.spend;
    run.warnings = outcome.warnings;
    run.failures = outcome.failures;
    const open = run.isUnattended ? new Set(outcome.questions.map(questionKey)) : asked;
    run.questions = outcome.status === "paused" ? run.questions.filter(({ seal }) => open.has(seal)) : [];
    if (outcome.status === "done") {
      const result = packValue(withoutDigests(outcome.recordedResult ?? null));
      if (outcome.failures.length === 0) return { status: "done", result };
      return { status: "partial", result, message: countFailures(outcome.failures) };
    }
    if (outcome.status === "interrupted") return { status: "queued" };
    // An answer may have come while the other branches were still at work.
    if (outcome.status === "paused" && [...asked].some((seal) => Object.hasOwn(run.answers, seal)))
      return { status: "queued" };
    const { status, spentLimit, waits, children } = outcome;
    const place = placeOf(outcome, served);
    return {
      status,
      message: [place, outcome.message].filter(Boolean).join(": "),
      place,
      spentLimit,
      waits,
      children,
    };
  } catch (error) {
    return { status: "failed", message: secrets.mask(messageOf(error)) };
  }
}

/** What a run has on any program, whether it goes on or is only compared with one. */
export async function launchFor(
  run: RunRecord,
  served: WorkflowVersion,
  records: RecordStore,
  settings: Partial<Launch>,
): Promise<Launch> {
  const { store } = records;
  const runDir = records.runDir(run.id);
  return {
    ...settings,
    budget: { ...settings.budget, ...run.budget },
    runId: run.id,
    store,
    runDir,
    resume: await isRun(store, runDir),
    retryFailed: run.retryFailed,
    utcOffset: run.timezone === undefined ? undefined : offsetIn(run.timezone),
    inputs: asMap(unpackValue(run.inputs)),
    sourceFolder: dirname(served.source),
    privatePaths: privatePathsOf(served.source, ...foldersOf(store, dirname(records.folder))),
    env: served.env(run.id),
  };
}

/** A question keeps the id that callers know, though its step has moved, and no other gets that id while it is listed. */
function idOf(question: Question, { questions }: RunRecord): string {
  const id = firstKeyOf(question);
  const known = questions.find(({ seal }) => seal === questionKey(question));
  return known?.id ?? (questions.some((each) => each.id === id) ? `${id}-${question.earlier ?? 0}` : id);
}

function placeOf({ failure }: Outcome, served: WorkflowVersion): string | undefined {
  if (!failure) return undefined;
  const place = served.placeOf(failure.site);
  return `${failure.step.id ? `step ${failure.step.id}` : "the workflow"} failed${place ? ` at ${place}` : ""}`;
}
