import { resolve, runVariables, type Host, type Workflow } from "../../core/index.js";
import type { Session } from "../../journal/entries.js";
import { formerKeysIn, marking } from "../../journal/format-1.js";
import { History } from "../../journal/history.js";
import { applyMove } from "../../journal/moves.js";
import { isRun, readJournal, readRun } from "../../journal/reader.js";
import { Secrets } from "../../journal/secrets.js";
import { JournalWriter, leaseRun } from "../../journal/writer.js";
import { localStore } from "../../storage/folder.js";
import type { Lease } from "../../storage/store.js";
import { traced } from "../../telemetry/traced.js";
import type { Children } from "../children/index.js";
import { loadChildren } from "../children/load.js";
import { UsageError } from "../exit.js";
import { counted } from "../figures.js";
import { loadFiles } from "../files/load.js";
import { programKey } from "../run-folders.js";
import { loadWaits } from "../waits/load.js";
import { align } from "./alignment.js";
import { acceptAnswer } from "./answer.js";
import { Account } from "./budget.js";
import { Clock } from "./clock.js";
import { Drain } from "./drain.js";
import type { RunState } from "./effects/handler.js";
import { handlersFor } from "./effects/index.js";
import { UnhandledFailures } from "./failures.js";
import { checkVacant, makeRunFolder, makeWorkspace } from "./folder.js";
import { journaledHost } from "./journaled-host.js";
import { Log } from "./log.js";
import { Loops } from "./loops.js";
import { openingNotices, openingWarnings } from "./notices.js";
import type { RunOptions } from "./options.js";
import type { Alignment } from "./pairing.js";
import { PaidCalls } from "./paid-calls.js";
import { checkModels, checkToolModels, preflight } from "./preflight.js";
import { Recall } from "./recall.js";
import { Redaction } from "./redaction.js";
import { Replay } from "./replay.js";
import { Reporter } from "./reporter.js";
import { retryOf } from "./retry/plan.js";
import { Scheduler } from "./scheduler.js";
import { isSameProgram, setupFor } from "./setup.js";
import { Suspensions } from "./suspensions.js";
import { openRunTools } from "./tools/index.js";
import { serverVariablesOf, Variables } from "./variables.js";

export interface Prepared {
  readonly run: RunState;
  readonly host: Host;
  readonly paid: PaidCalls;
  readonly children?: Children;
  /** Absent unless the program, its inputs or its settings have changed. */
  readonly alignment?: Alignment;
}

/** Checks all that can be checked, and only then makes or opens the run folder. `defer` is given what to undo. */
export async function prepare(
  workflow: Workflow,
  options: RunOptions,
  defer: (cleanup: () => unknown) => void,
): Promise<Prepared> {
  const { definition } = workflow;
  const { store = localStore, runDir, resume, offline } = options;
  const given = options.env(options.runId);
  // An application's own functions see its environment, whatever the run was given.
  const secrets = new Secrets(given, definition.keys, process.env);

  let lease: Lease | undefined;
  defer(() => lease?.release());
  if (resume && !(await isRun(store, runDir))) throw new UsageError(`there is no run to resume in ${runDir}`);
  if (resume) lease = await leaseRun(store, runDir);
  const reading = resume ? await readJournal(store, runDir, given) : undefined;
  const recorded = reading?.history;
  const waiting = globalThis.SPEXC_NO_WAITS ? undefined : await loadWaits();
  const countEvents = async (): Promise<number | undefined> =>
    waiting && definition.events && (await new waiting.Inbox(store, runDir).count());
  const plan = !globalThis.SPEXC_NO_FAILURES && options.retryFailed && recorded && retryOf(recorded);
  const retry = plan && { ...plan, sent: await countEvents() };
  const own = retry
    ? new History([
        ...recorded.entries,
        { ...retry, line: recorded.entries.length + 1, at: recorded.elapsed },
      ])
    : recorded;
  const source = own ? own.setup.replay : options.replay;
  // A replay whose source has since been removed goes on with what it has.
  const replayed =
    source && (!own || (await isRun(store, source.runDir)))
      ? await readRun(store, source.runDir, given)
      : undefined;
  const chosen = setupFor(definition, options, own?.setup, replayed?.setup);
  if (!own) await checkVacant(store, runDir, chosen);
  const opened = await (await loadFiles(definition))?.openFiles(definition, options, chosen, own, replayed);
  const { setup = chosen, files, notices = [] } = opened ?? {};
  const answers = [];
  for (const given of options.answers ?? []) answers.push(await acceptAnswer(own, given));

  const env = { ...options.env(setup.runId), ...runVariables(setup.runId) };
  const sources = { runId: setup.runId, own, replayed, isOffline: offline };
  const variables = new Variables(env, secrets, sources);
  const changes = variables.changes();
  const needs = preflight(definition, setup.inputs, variables);
  const config = resolve(definition.config ?? {}, variables);
  const budget = { ...config.budget, ...setup.budget };
  if (!offline) variables.watch(serverVariablesOf(definition));
  const model = await options.openModel(env, setup);
  // A server may be found to have changed before there is a journal to record that in.
  const early: string[] = [];
  let warn = (message: string): void => void early.push(message);
  const tools = globalThis.SPEXC_NO_TOOLS
    ? undefined
    : await openRunTools(options, setup, own, env, secrets, files, (message) => warn(message));
  const isChanged = own !== undefined && (!isSameProgram(own.setup, setup) || changes.settings.length > 0);
  defer(() => tools?.toolbox?.close());
  if (!offline && (isChanged || retry || own?.end?.status !== "done")) {
    checkModels(needs, model, setup.overrides, budget);
    await tools?.checkReady(needs.tools ?? [], replayed?.setup);
    if (!globalThis.SPEXC_NO_TOOLS)
      checkToolModels(needs, model, { apiBase: config.apiBase, ...setup.overrides }, env, budget);
  }

  // In a shared store, only tools need a folder.
  const isOnDisk = store.localFolder === undefined;
  const session: Session = { kind: "session", date: new Date().toISOString(), setup };
  if (!own) {
    if (isOnDisk) makeRunFolder(runDir);
    lease = await leaseRun(store, runDir);
    await checkVacant(store, runDir, setup);
  }
  await opened?.store();
  if (options.programCopy) await store.put(programKey(runDir, setup.program), options.programCopy);
  let history = own ?? new History([{ ...session, line: 1, at: 0 }]);
  const hasWorkspace = tools?.toolbox ?? setup.workspace;
  if (isOnDisk && hasWorkspace && history.files.length === 0) makeWorkspace(runDir, setup);
  const toolHandler = await tools?.openWorkspace(history, replayed);
  const clock = new Clock(history.elapsed);
  const { marks } = setup;
  const mark =
    marks &&
    marking(
      marks.filter((name) => secrets.has(name)),
      env,
    );
  const writer = reading
    ? await JournalWriter.after(store, runDir, reading, mark)
    : await JournalWriter.create(store, runDir, session, mark);
  const redaction = new Redaction(
    variables,
    secrets,
    marks && marking([...marks, ...formerKeysIn(env, definition.keys)], env),
  );
  const log = new Log(writer, clock, redaction);
  defer(() => log.close());
  if (isChanged || answers.length > 0) log.hold();
  for (const answer of answers) log.append(answer);
  const alignment = isChanged
    ? await align({
        workflow,
        setup,
        history,
        redaction: () => new Redaction(new Variables(env, secrets, sources), secrets, redaction.mark),
        contextWindow: (name) => history.windows.get(name) ?? model.contextWindow(name),
        tools: async () => (await tools?.toolbox?.list()) ?? [],
        overrides: setup.overrides,
        mounts: setup.mounts,
      })
    : undefined;
  if (alignment?.moves.length) {
    // It comes before the session, so that a journal that names the new program has its ids.
    const move = { kind: "move", steps: alignment.moves } as const;
    log.append(move);
    const place = { line: history.entries.length + 1, at: history.elapsed };
    const entries = [...history.entries, ...[...answers, move].map((each) => ({ ...each, ...place }))];
    applyMove(entries, { ...move, ...place });
    history = new History(entries);
  }
  if (own) log.append(session);
  if (retry) log.append(retry);
  variables.recordWith((variable) => log.append(variable));

  const reporter = new Reporter(history, log, redaction, options);
  for (const message of [...notices, ...openingNotices(setup, replayed?.setup, changes, secrets, env)])
    reporter.emit({ kind: "notice", message });
  if (options.retryFailed) {
    const message = retry
      ? `Running ${counted(retry.items.length, "failed item")} again.`
      : "The run has no failed items.";
    reporter.emit({ kind: "notice", message });
  }
  warn = (message) => reporter.warn("", message);
  for (const message of [...openingWarnings(changes), ...early]) warn(message);

  const sent = isChanged ? await countEvents() : undefined;
  const base = { options, setup, log, clock, redaction, reporter, scheduler: new Scheduler() };
  const replay = new Replay(base, history, replayed);
  const account = new Account(budget, history.spend, clock, model, setup.replies !== undefined);
  const run: RunState = {
    ...base,
    replay,
    recall: new Recall(history, isChanged, alignment, sent, { ...base, replay }),
    account,
    loops: globalThis.SPEXC_NO_LOOPS ? undefined : new Loops({ ...base, account }),
    suspensions: new Suspensions(history, base, secrets),
    drain: new Drain(options),
    failures: new UnhandledFailures(),
    files,
  };
  const paid = new PaidCalls(run, model, env);
  const waits = waiting && new waiting.Waits(run);
  const children: Children | undefined =
    globalThis.SPEXC_NO_CHILDREN || !(definition.hasChildren ?? options.parent)
      ? undefined
      : await (
          await loadChildren()
        )?.Children.open(run, {
          definition,
          env,
          secrets,
          paid,
          waits,
          files: () => handlers.tool.files?.(),
        });
  const handlers = handlersFor(run, paid, waits, children, tools?.toolbox, toolHandler);
  const host = traced(
    journaledHost(run, handlers),
    env,
    (effect) => redaction.forTrace(effect),
    globalThis.SPEXC_NO_CHILDREN ? undefined : options.parent?.host,
  );
  return { run, paid, children, alignment, host };
}
