/** The Temporal workflows. They contain no program code, so changing a program never breaks the replay of a history. */

import {
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  log,
  setHandler,
  sleep,
  workflowInfo,
} from "@temporalio/workflow";
import {
  NAMES,
  type AnswerSignal,
  type Dispatch,
  type Ending,
  type Job,
  type LeaseEnd,
  type RunState,
  type Status,
  type WorkerLease,
} from "../protocol.js";
import { onOwner, LEASE_OPTIONS, onAnyWorker } from "./activities.js";
import { ActivityDispatcher, dispatchSignal, type Handover } from "./activity-dispatcher.js";
import { Inbox } from "./inbox.js";

const MAX_LOSSES = 6;

/** One run. It continues as new when its history is long, when it needs another owner, and after a pause. */
export async function spexcRun(state: RunState): Promise<Ending> {
  const { job, losses = 0 } = state;
  const { runId } = workflowInfo();
  const root = CancellationScope.current();
  let open: { lease: WorkerLease; dispatcher: ActivityDispatcher } | undefined;
  let leaseEnd: LeaseEnd | undefined;
  let pause: Ending | undefined;

  const inbox = new Inbox(state.questions ?? [], (answer) => {
    const { lease, dispatcher } = open ?? {};
    return (
      lease !== undefined && dispatcher?.tellOwner(() => onOwner(lease).deliverAnswer(lease, answer)) === true
    );
  });
  setHandler(defineQuery<Status>(NAMES.status), () => ({
    queue: job.queue,
    stay: open?.lease.id,
    questions: inbox.unanswered,
    pause: inbox.hasAnswer ? undefined : pause,
  }));
  setHandler(defineSignal<[AnswerSignal?]>(NAMES.answer), (answer) => {
    const problem = inbox.answer({ ...answer });
    if (problem) log.warn(`An answer was not taken: ${problem}`);
  });

  const lease = state.stay ?? { id: runId, home: await onAnyWorker(job).findHome() };
  const dispatcher = new ActivityDispatcher(job, lease);
  const running = onOwner(lease, LEASE_OPTIONS)
    .runProgram(job, lease, !state.stay)
    .catch((): LeaseEnd => ({ kind: "left", reason: "its worker stopped responding" }))
    .then((given) => {
      leaseEnd = given;
      dispatcher.close("cut");
    });
  open = { lease, dispatcher };
  for (const dispatch of state.backlog ?? []) dispatcher.accept(dispatch);
  if (state.stay) for (const { id } of inbox.all) inbox.deliver(id);
  setHandler(dispatchSignal, (from, dispatch) => {
    if (from !== lease.id) return;
    if (dispatch.kind === "question") return inbox.ask(dispatch.question);
    if (dispatch.kind === "drop") inbox.drop(dispatch.id);
    dispatcher.accept(dispatch);
  });

  const handover = await dispatcher.drained();
  if (root.consideredCancelled) await running;
  if (leaseEnd?.kind === "ended" && leaseEnd.status === "done") return leaseEnd;
  if (root.consideredCancelled) throw new CancelledFailure("the run was stopped");
  if (leaseEnd?.kind === "refused") throw failure(leaseEnd);
  if (leaseEnd?.kind === "ended") {
    if (leaseEnd.status !== "paused") throw failure(leaseEnd);
    if (leaseEnd.spentLimit || leaseEnd.waitsFor.length === 0) return leaseEnd;
    pause = leaseEnd;
    inbox.pauseFor(pause.waitsFor);
    await condition(() => inbox.hasAnswer);
    return await continueWith({ job: { ...job, epoch: runId }, questions: inbox.all });
  }

  const { backlog, trouble = leaseEnd?.reason, hasProgressed } = handover();
  if (trouble === undefined) return await continueWith({ job, stay: lease, backlog, questions: inbox.all });
  const inARow = hasProgressed ? 0 : losses + 1;
  if (inARow >= MAX_LOSSES) throw ApplicationFailure.nonRetryable(`no worker can run it: ${trouble}`);
  log.warn(`The run moves to another worker, since ${trouble}`);
  if (inARow > 1) await sleep(1000 * 2 ** inARow);
  inbox.keepAnswered();
  return await continueWith({ job, questions: inbox.all, losses: inARow });
}

/** The model and tool calls of one module call in a large fan-out. */
export async function spexcModuleCall(job: Job, lease: WorkerLease, first: Dispatch): Promise<Handover> {
  const dispatcher = new ActivityDispatcher(job, lease);
  dispatcher.accept(first);
  setHandler(dispatchSignal, (from, dispatch) => void (from === lease.id && dispatcher.accept(dispatch)));
  return (await dispatcher.drained())();
}

function continueWith(state: RunState): Promise<never> {
  return continueAsNew<typeof spexcRun>(state);
}

function failure(leaseEnd: LeaseEnd & { message?: string }): ApplicationFailure {
  return ApplicationFailure.nonRetryable(leaseEnd.message, leaseEnd.kind, leaseEnd);
}
