/** A server's tasks as Temporal workflows. Each is a `spexcRun`, whose id names the task. */

import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { messageOf } from "../../../runtime/core/index.js";
import type { Store } from "../../../runtime/storage/store.js";
import type { Child } from "../../../runtime/hosts/children/child.js";
import { Problem } from "../../../runtime/hosts/server/http.js";
import type { Advance } from "../../../runtime/hosts/server/replicas/run-worker.js";
import type { Start, Task } from "../../../runtime/hosts/server/replicas/tasks.js";
import { TaskWorker, type WorkerOptions } from "../../../runtime/hosts/server/replicas/worker.js";
import type { Stopper } from "../../../runtime/hosts/stopper.js";
import { EventRefused } from "../../../runtime/hosts/waits/inbox.js";
import type { Runs } from "../../../runtime/hosts/temporal/client.js";
import { MAX_CHILDREN, type Message, type Stop } from "../../../runtime/hosts/temporal/protocol.js";
import { eventIn } from "../../../runtime/hosts/temporal/runs/activities.js";
import { withLease } from "../../../runtime/hosts/temporal/runs/attempt-store.js";
import type { Attempt, TaskQueue } from "../../../runtime/hosts/temporal/worker.js";

const PROMPT_LENGTH = 200;
const START_MS = 5000;

/** Keeps apart the servers that share a Temporal namespace, however each machine spells their stores. */
export async function serverName(store: Store, folder: string): Promise<string> {
  const key = join(folder, "name");
  await store.create(key, `spexc-server-${randomUUID().slice(0, 8)}`);
  return String(await store.load(key));
}

export function starterOn(runs: () => Runs, server: string): Start {
  return (task) => {
    const id = [server, ...task.map((part = "") => encodeURIComponent(part))].join("/");
    const job = { queue: queueOf(server, task[0]) };
    return runs().client.withDeadline(Date.now() + START_MS, () => runs().start(id, job));
  };
}

/** The queues on which a worker serves the replicas. */
export async function serverQueues(
  options: Omit<WorkerOptions, "signal"> & { readonly slots: number },
  stop: Pick<Stopper, "signal" | "deadline">,
): Promise<{ queues: TaskQueue[]; close(): Promise<void> }> {
  const { store, folder, slots } = options;
  const server = await serverName(store, folder);
  let client: Runs;
  const worker = new TaskWorker(
    { ...options, signal: stop.signal },
    starterOn(() => client, server),
  );
  await worker.open();
  stop.signal.addEventListener("abort", () => void worker.close(stop.deadline));

  function advanceOf({ signal, deadline, runs }: Attempt): Advance {
    client = runs;
    return {
      signal,
      deadline: AbortSignal.any([deadline, stop.deadline]),
      isCancelled: () => deadline.aborted,
      withLease: (key, action) => withLease(store, key, signal, action),
    };
  }

  const advanceChild = (attempt: Attempt, child: Child): Promise<string> =>
    worker.runWorker.advanceChild(taskOf(attempt.id)[1], child, advanceOf(attempt));

  async function advance(attempt: Attempt): Promise<Stop> {
    const {
      status,
      wakeAt,
      children = [],
      run,
    } = await worker.advance(taskOf(attempt.id), advanceOf(attempt));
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
    const [, id] = taskOf(workflowId);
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
    name: queueOf(server, kind),
    slots,
    activities: { advance, advanceChild, deliver },
  }));
  return { queues, close: () => worker.close() };
}

/** Long runs must not keep a customer or a schedule waiting. */
function queueOf(server: string, kind: Task[0]): string {
  return `${server}/${kind === "run" ? "runs" : "turns"}`;
}

function taskOf(workflowId: string): Task {
  const [, kind, name = "", conversation] = workflowId.split("/").map(decodeURIComponent);
  if (kind === "chat") return [kind, name, conversation];
  return [kind === "run" ? kind : "schedule", name];
}
