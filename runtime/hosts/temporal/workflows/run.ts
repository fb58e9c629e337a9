import {
  ApplicationFailure,
  CancellationScope,
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  log,
  setHandler,
  upsertMemo,
  workflowInfo,
} from "@temporalio/workflow";
import type { Child } from "../../children/child.js";
import { MAX_CHILDREN, type Job, type Stop } from "../protocol.js";
import { activitiesOn } from "./activities.js";
import { Children } from "./children.js";
import { acceptAnswer, acceptEvent, type Inbox } from "./inbox.js";

/** A short history replays quickly, and renewing it costs little between two activities. */
const MAX_EVENTS = 500;

/** One run. An activity advances it until it suspends, and a timer, a signal or a child wakes it. */
export async function spexcRun(job: Job, inbox: Inbox = { questions: [], messages: [] }): Promise<Stop> {
  const { advance, deliver } = activitiesOn(job.queue);
  const root = CancellationScope.current();
  const renew = (): Promise<never> => continueAsNew<typeof spexcRun>(job, inbox);
  const allDelivered = (): Promise<void> => condition(() => inbox.messages.length === 0);
  const isFull = (): boolean => workflowInfo().continueAsNewSuggested;
  const isLong = (): boolean => workflowInfo().historyLength > MAX_EVENTS || isFull();
  const children = new Children();
  let pause: Stop | undefined;
  let isWoken = false;
  let isStarted = false;

  setHandler(defineQuery("status"), () => ({ queue: job.queue, questions: inbox.questions, pause }));
  setHandler(defineSignal<[never]>("answer"), (answer) => acceptAnswer(inbox, answer));
  setHandler(defineSignal<[never]>("event"), (event) => acceptEvent(inbox, event));
  setHandler(defineSignal<[Child]>("child"), (child) => children.start(job, child));
  setHandler(defineSignal("wake"), () => void (isWoken = true));
  setHandler(defineSignal("start"), () => void (isStarted = true));

  async function advanceToEnd(): Promise<Stop> {
    for (;;) {
      // An answer that came in time must be in the store before its question times out.
      await allDelivered();
      if (children.failure) throw children.failure;
      if (isLong() && children.areIdle) return await renew();
      isWoken = isStarted = false;
      children.ended.clear();
      const { questions = [], children: listed = [], ...stop } = await advance();
      // A run that has stopped may be resumed, and then needs the events that came meanwhile.
      await allDelivered();
      if (stop.status === "interrupted" || isStarted) continue;
      inbox.questions = questions;
      if (stop.status === "failed") throw ApplicationFailure.nonRetryable(stop.message, "RunFailed", stop);
      if (!stop.isWaiting) return stop;

      if (listed.length < MAX_CHILDREN) await children.keepOnly(listed);
      if (listed.length > 0 && isLong() && children.areIdle) continue;
      for (const child of listed) children.start(job, child);
      // Unlike a query, a memo can be read while no worker is up.
      upsertMemo({ pause: (pause = stop) });
      const hasNews = (): boolean => isWoken || isStarted || listed.some(({ id }) => children.ended.has(id));
      if (stop.wakeAt === undefined) await condition(hasNews);
      else await condition(hasNews, Math.max(1, stop.wakeAt - Date.now()));
      pause = undefined;
    }
  }

  async function deliverMessages(): Promise<never> {
    for (;;) {
      await condition(() => inbox.messages.length > 0);
      const [message] = inbox.messages;
      const problem = message && (await deliver(message));
      if (problem) log.warn(`An ${message.kind} was not taken: ${problem}`);
      inbox.messages.shift();
      isWoken = true;
    }
  }

  /** Signals can fill a history during one activity. That activity then finishes its calls, and the next takes over. */
  async function renewWhenFull(): Promise<never> {
    // An activity that starts children returns by itself before that.
    const isFree = (): boolean => children.areIdle && (pause !== undefined || children.ended.size === 0);
    await condition(() => isFull() && isFree() && !root.consideredCancelled);
    return await renew();
  }

  const beside = [deliverMessages, renewWhenFull].map((task) => CancellationScope.nonCancellable(task));
  return await Promise.race([advanceToEnd(), ...beside])
    // An attempt may fail before it hears of the cancellation.
    .catch((error: unknown) => (root.consideredCancelled ? root.cancelRequested : Promise.reject(error)))
    .finally(() => children.keepOnly([]));
}
