import { join } from "node:path";
import pLimit from "p-limit";
import { messageOf } from "../../../core/index.js";
import { pass } from "../../waits/time.js";
import { Bot } from "../chat/bot.js";
import type { Backend, ServerOptions } from "../index.js";
import { replicate } from "../ownership.js";
import { Runs } from "../runs/index.js";
import { isActive, isFinished } from "../runs/record.js";
import { Threads } from "../runs/threads.js";
import { Plans } from "../triggers/schedules.js";
import { RemoteChat } from "./chat.js";
import { SharedRunner } from "./runner.js";
import { ABANDONED_MS, Tasks, type Start } from "./tasks.js";

const [REPLIES_MS, INDEX_MS] = [1000, 60_000];
/** An operator may have terminated the workflow of a schedule, a run or a child. */
const RESTART_MS = 3_600_000;
const AT_ONCE = 16;

/** A server that keeps nothing and runs nothing, so that any number of them can share a folder. */
export function replica(given: ServerOptions, start: Start): Backend {
  const options = { ...given, isShared: true };
  const { store, folder, log } = options;
  const closing = new AbortController();
  const { signal } = closing;
  const tasks = new Tasks(start, { store, folder, log, signal });
  const runner = new SharedRunner(tasks, { ...options, folder: join(folder, "runs") });
  const [bots, chats] = [new Map<string, Bot>(), new Array<RemoteChat>()];
  const warn = (error: unknown): void => void (signal.aborted || log(`warning: ${messageOf(error)}`));
  const every = async (ms: number, action: () => Promise<unknown>): Promise<void> => {
    for (; !signal.aborted; await pass(ms, signal)) await action().catch(warn);
  };

  /** Gives Temporal the unfinished runs and the timers of a single server. */
  async function adopt(): Promise<void> {
    const limit = pLimit(AT_ONCE);
    const { records, shared } = runner;
    for (const id of await records.unfinishedRemovals()) await records.finishRemoval(id);
    await limit.map(await records.ids(), async (id) => {
      const run = await shared.read(id);
      if (run) await shared.updateIndex(run);
      if (run && (!isFinished(run) || run.thread?.hasNews)) await start(["run", id]);
    });
    for (const chat of chats)
      await limit.map(await chat.senders(), async (sender) => {
        if ((await chat.dueAt(sender)) !== undefined) await start(chat.taskOf(sender));
      });
    for (const bot of bots.values())
      for (const name of await store.list(join(bot.folder, "inbox"))) {
        const key = join(bot.folder, "inbox", name);
        if (name.endsWith(".json")) await bot.queue(JSON.parse(String(await store.load(key))));
        await store.remove(key);
      }
  }

  return {
    runner,
    bots,
    threads: new Threads(runner, log),
    async open(defer) {
      const loops: Promise<void>[] = [];
      defer(async () => {
        closing.abort();
        runner.programs.close();
        await Promise.all([...loops, ...Array.from(bots.values(), (bot) => bot.close())]);
      });
      for (const served of options.chatbots) {
        const bot: Bot = await Bot.open(served, options, (own) => {
          const chat = new RemoteChat(served, own, tasks, () => bot.listened);
          return (chats.push(chat), chat);
        });
        bots.set(served.name, bot);
      }
      await replicate(store, folder, adopt);
      await runner.programs.open();
      for (const bot of bots.values()) await bot.recover();
      const scheduled = [...(await new Plans(new Runs(runner), options).update()).keys()];
      const startSchedules = (): Promise<unknown> =>
        Promise.all(scheduled.map((name) => start(["schedule", name])));
      await startSchedules();
      loops.push(
        every(ABANDONED_MS / 2, () => tasks.sweep()),
        every(INDEX_MS, () => runner.shared.index.removeOldChanges()),
        every(REPLIES_MS, () => Promise.all(chats.map((chat) => chat.fetchReplies(warn)))),
        pass(RESTART_MS, signal).then(() =>
          every(RESTART_MS, async () => {
            await startSchedules();
            for (const { id } of (await runner.list()).filter(isActive)) await start(["run", id]);
          }),
        ),
      );
    },
  };
}
