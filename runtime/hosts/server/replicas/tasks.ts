/** How replicas hand work to workers. A task is a run, a schedule or a conversation, and one worker at a time advances it. */

import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { messageOf } from "../../../core/index.js";
import type { Store } from "../../../storage/store.js";
import type { Child } from "../../children/child.js";
import { UsageError } from "../../exit.js";
import { KeyedQueue } from "../../keyed-queue.js";
import { CALLS } from "../../run-folders.js";
import { EventRefused } from "../../waits/inbox.js";
import { polls } from "../../waits/time.js";
import { Problem } from "../http.js";
import { chatFolderOf, type Log } from "../served.js";

/** A process that has not started a task this long after it wrote for it has died. */
export const ABANDONED_MS = 10_000;
const RESPONSE_MS = 120_000;
const MAX_WAITING_CALLS = 20;

export type Task = readonly [kind: "run" | "schedule" | "chat", name: string, conversation?: string];

/** A worker is certain to advance the task once more after this resolves. */
export type Start = (task: Task) => Promise<void>;

/** Where an advance leaves its task. */
export interface Progress {
  readonly status: "done" | "failed" | "waiting" | "interrupted";
  readonly wakeAt?: number;
  /** The isolated calls that a run waits for. Each is advanced by any worker, and wakes the run when it stops. */
  readonly children?: readonly Child[];
}

export interface Call {
  readonly method: string;
  readonly args: readonly unknown[];
  /** Where its caller waits for the response. */
  readonly response?: string;
}

/** Thrown by a call's handler to have this call stored in its place, for the task's next advance. */
export class Deferred extends Error {
  constructor(readonly call: Call) {
    super("the call is left for later");
  }
}

type Response<T> = { value: T } | { error: string; isUsage: boolean; refusal?: EventRefused["reason"] };

export class Tasks {
  private readonly wakes: string;
  private readonly responses: string;
  private readonly telling = new KeyedQueue();
  private readonly asking = new KeyedQueue();

  constructor(
    readonly start: Start,
    private readonly options: { store: Store; folder: string; log: Log; signal: AbortSignal },
  ) {
    this.wakes = join(options.folder, "wakes");
    this.responses = join(options.folder, "responses");
  }

  /** Starts the task after a write. If this process dies between the two, or Temporal is down, `sweep` does. */
  async startAfter<T>(task: Task, write: () => Promise<T>): Promise<T> {
    const { store, log } = this.options;
    const key = join(this.wakes, uniqueName());
    const note = (): Promise<void> => store.put(key, JSON.stringify(task));
    await note();
    const value = await write().catch(async (error: unknown) => {
      if (error instanceof Problem) await store.remove(key);
      throw error;
    });
    await this.start(task).then(
      () => store.remove(key),
      (error: unknown) => (
        log(`warning: work is stored until Temporal answers: ${messageOf(error)}`),
        note()
      ),
    );
    return value;
  }

  /** Finishes what processes that died have left. */
  async sweep(): Promise<void> {
    const { store } = this.options;
    for (const key of await this.olderThan(ABANDONED_MS, this.wakes)) {
      const task = await store.load(key);
      if (task) await this.start(JSON.parse(task.toString()));
      await store.remove(key);
    }
    for (const key of await this.olderThan(2 * RESPONSE_MS, this.responses)) await store.remove(key);
  }

  /** Stores a call, which the task's worker makes after those that were stored before it. */
  tell(task: Task, call: Call): Promise<void> {
    const { store } = this.options;
    const folder = this.callsOf(task);
    return this.telling.add(folder, async () => {
      const waiting = await store.list(folder);
      if (call.response && waiting.length >= MAX_WAITING_CALLS)
        throw new Problem(429, `${MAX_WAITING_CALLS} requests for this are waiting already`);
      // The clocks of two replicas may differ, so they do not decide the order.
      const number = String(Number.parseInt(waiting.at(-1) ?? "0", 10) + 1).padStart(12, "0");
      await this.startAfter(task, () =>
        store.put(join(folder, `${number}-${randomUUID()}`), JSON.stringify(call)),
      );
    });
  }

  /** Waits for the call's result. Those of one task come in the order of their calls. */
  async ask<T>(task: Task, method: string, ...args: unknown[]): Promise<T> {
    const { store, signal } = this.options;
    const key = join(this.responses, uniqueName());
    const end = Date.now() + RESPONSE_MS;
    await this.tell(task, { method, args, response: key });
    return await this.asking.add(this.callsOf(task), async () => {
      for await (const _ of polls(signal, end)) {
        const bytes = await store.load(key);
        if (!bytes) continue;
        await store.remove(key);
        const response: Response<T> = JSON.parse(bytes.toString());
        if (!("error" in response)) return response.value;
        const { error, isUsage, refusal } = response;
        throw refusal ? new EventRefused(error, refusal) : new (isUsage ? UsageError : Error)(error);
      }
      throw new Problem(504, "no worker has answered yet. The request stays queued");
    });
  }

  async hasCalls(task: Task): Promise<boolean> {
    return (await this.options.store.list(this.callsOf(task))).length > 0;
  }

  /** Makes the task's calls in order, each at least once. */
  async answer(task: Task, signal: AbortSignal, handle: (call: Call) => Promise<unknown>): Promise<void> {
    const { store, log } = this.options;
    const folder = this.callsOf(task);
    for (const name of await store.list(folder)) {
      const key = join(folder, name);
      const bytes = signal.aborted ? undefined : await store.load(key);
      if (!bytes) continue;
      const call: Call = JSON.parse(bytes.toString());
      let response: Response<unknown>;
      try {
        response = { value: await handle(call) };
      } catch (error) {
        if (error instanceof Deferred) await store.put(key, JSON.stringify(error.call));
        if (error instanceof Deferred || signal.aborted) continue;
        const refusal = error instanceof EventRefused ? error.reason : undefined;
        response = { error: messageOf(error), isUsage: error instanceof UsageError, refusal };
        if (!call.response) log(`error: the call of ${call.method} failed`, { detail: response.error });
      }
      if (call.response) await store.put(call.response, JSON.stringify(response));
      await store.remove(key);
    }
  }

  /** They are removed with their run or conversation. */
  private callsOf([, name, conversation]: Task): string {
    const { folder } = this.options;
    if (conversation === undefined) return join(folder, "runs", name, CALLS);
    return join(chatFolderOf(folder, name), "conversations", conversation, CALLS);
  }

  private async olderThan(ms: number, folder: string): Promise<string[]> {
    const names = await this.options.store.list(folder);
    return names
      .filter((name) => Number.parseInt(name, 10) < Date.now() - ms)
      .map((name) => join(folder, name));
  }
}

function uniqueName(): string {
  return `${Date.now()}-${randomUUID()}`;
}
