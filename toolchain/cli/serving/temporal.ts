/** A server's tasks as Temporal workflows. Each is a `spexcRun`, whose id names the task. */

import { messageOf } from "../../../runtime/core/index.js";
import type { Child } from "../../../runtime/hosts/children/child.js";
import { Problem } from "../../../runtime/hosts/server/http.js";
import type { Advance } from "../../../runtime/hosts/server/replicas/run-worker.js";
import type { Start } from "../../../runtime/hosts/server/replicas/tasks.js";
import { TaskWorker, type WorkerOptions } from "../../../runtime/hosts/server/replicas/worker.js";
import type { Stopper } from "../../../runtime/hosts/stopper.js";
import { EventRefused } from "../../../runtime/hosts/waits/inbox.js";
import type { Runs } from "../../../runtime/hosts/temporal/client.js";
import { MAX_CHILDREN, type Message, type Stop } from "../../../runtime/hosts/temporal/protocol.js";
import { eventIn } from "../../../runtime/hosts/temporal/runs/activities.js";
import { withLease } from "../../../runtime/hosts/temporal/runs/attempt-store.js";
import type { Attempt, TaskQueue } from "../../../runtime/hosts/temporal/worker.js";
import { TaskNames } from "./task-names.js";

const PROMPT_LENGTH = 200;
const START_MS = 5000;

export function starterOn(runs: () => Runs, names: TaskNames): Start {
  return (task) =>
    runs().client.withDeadline(Date.now() + START_MS, () =>
      runs().start(names.idOf(task), { queue: names.queueOf(task[0]) }),
    );
}

/** The queues on which a worker serves the replicas. */
export async function serverQueues(
  options: Omit<WorkerOptions, "signal"> & { readonly slots: number },
  stop: Pick<Stopper, "signal" | "deadline">,
): Promise<{ queues: TaskQueue[]; close(): Promise<void> }> {
  const { store, folder, slots } = options;
  const names = await TaskNames.open(store, folder);
  let client: Runs;
  const worker = new TaskWorker(
    { ...options, signal: stop.signal },
    starterOn(() => client, names),
  );
  await worker.open();
  stop.signal.addEventListener("abort", () => void worker.close(stop.deadline));

  function advanceOf({ signal, deadline, runs, startChild }: Attempt): Advance {
    client = runs;
    return {
      signal,
      deadline: AbortSignal.any([deadline, stop.deadline]),
      startChild,
      isCancelled: () => deadline.aborted,
      withLease: (key, action) => withLease(store, key, signal, action),
    };
  }

  const advanceChild = (attempt: Attempt, child: Child): Promise<string> =>
    worker.runWorker.advanceChild(names.taskOf(attempt.id)[1], child, advanceOf(attempt));

  async function advance(attempt: Attempt): Promise<Stop> {
    const {
      status,
      wakeAt,
      children = [],
      run,
    } = await worker.advance(names.taskOf(attempt.id), advanceOf(attempt));
    if (status !== "waiting") return { status, message: `the run is ${run?.status ?? status}` };
    const questions = run?.questions.map(({ id, seal, about, prompt, until }) => ({
      id,
      key: seal,
      about,
      prompt: prompt.slice(0, PROMPT_LENGTH),
      until,
    }));
    return {
      status: "paused",
      isWaiting: true,
      wakeAt,
      questions,
      children: children.slice(0, MAX_CHILDREN),
    };
  }

  /** Temporal's signals do what the routes do. */
  async function deliver({ id: workflowId, runs }: Attempt, message: Message): Promise<string | undefined> {
    client = runs;
    const [, id] = names.taskOf(workflowId);
    try {
      if (message.kind === "event") await worker.runs.send(id, eventIn(message));
      else {
        const question = (await worker.runs.get(id)).questions.find(({ seal }) => seal === message.key);
        if (!question) return "its question no longer waits";
        await worker.runs.answer(id, { id: question.id, text: message.text ?? "" });
      }
      return undefined;
    } catch (error) {
      if (error instanceof Problem || error instanceof EventRefused) return messageOf(error);
      throw error;
    }
  }

  const queues = (["run", "chat"] as const).map((kind) => ({
    name: names.queueOf(kind),
    slots,
    activities: { advance, advanceChild, deliver },
  }));
  return { queues, close: () => worker.close() };
}
