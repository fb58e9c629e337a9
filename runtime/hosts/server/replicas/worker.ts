import { join } from "node:path";
import { messageOf, obtain } from "../../../core/index.js";
import { withoutLeases } from "../../../storage/store.js";
import { Bot, type BotOptions } from "../chat/bot.js";
import { Runs } from "../runs/index.js";
import type { RunRecord } from "../runs/record.js";
import type { RunnerOptions } from "../runs/runner.js";
import type { ServedChatbot } from "../served.js";
import { Plans } from "../triggers/schedules.js";
import { advanceConversation } from "./chat.js";
import { RunWorker, type Advance } from "./run-worker.js";
import { SharedRunner } from "./runner.js";
import { Tasks, type Progress, type Start, type Task } from "./tasks.js";

export interface WorkerOptions extends RunnerOptions, BotOptions {
  readonly chatbots: readonly ServedChatbot[];
  readonly signal: AbortSignal;
}

/** Advances the tasks of a server's replicas. */
export class TaskWorker {
  readonly runs: Runs;
  private readonly options: WorkerOptions;
  private readonly tasks: Tasks;
  private readonly runner: SharedRunner;
  readonly runWorker: RunWorker;
  private readonly bots = new Map<string, Promise<Bot>>();

  constructor(given: WorkerOptions, start: Start) {
    const options = (this.options = { ...given, isShared: true });
    const ofRuns = { ...options, folder: join(options.folder, "runs") };
    this.tasks = new Tasks(start, options);
    this.runner = new SharedRunner(this.tasks, ofRuns);
    this.runs = new Runs(this.runner);
    this.runWorker = new RunWorker(this.runner, this.tasks, ofRuns);
  }

  /** A chatbot that lacks a key does not stop the workflows. */
  async open(): Promise<void> {
    const { chatbots, log } = this.options;
    await this.runner.programs.open();
    for (const { name } of chatbots)
      await this.bot(name).catch((error: unknown) => log(`warning: ${messageOf(error)}`, { program: name }));
  }

  async advance(task: Task, advance: Advance): Promise<Progress & { run?: RunRecord }> {
    const [kind, name] = task;
    if (kind === "run") return await this.runWorker.advance(name, advance);
    const { options, tasks } = this;
    if (kind === "chat")
      return await advanceConversation(await this.bot(name), task, advance, options.store, tasks);
    const wakeAt = await new Plans(this.runs, options).startIfDue(name);
    return wakeAt === undefined ? { status: "done" } : { status: "waiting", wakeAt };
  }

  /** The turns' calls in flight may finish until the deadline. */
  async close(deadline?: AbortSignal): Promise<void> {
    this.runner.programs.close();
    await Promise.allSettled(Array.from(this.bots.values(), async (bot) => (await bot).close(deadline)));
  }

  private bot(name: string): Promise<Bot> {
    const { options, bots } = this;
    const served = options.chatbots.find((each) => each.name === name);
    if (!served) throw new Error(`this worker does not have the chatbot ${name}`);
    // The task holds the conversation's lease.
    const open = (): Promise<Bot> => Bot.open(served, { ...options, store: withoutLeases(options.store) });
    return obtain(bots, name, open).catch((error: unknown) => {
      bots.delete(name);
      throw error;
    });
  }
}
