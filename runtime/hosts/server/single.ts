import { join } from "node:path";
import { Bot } from "./chat/bot.js";
import type { Backend, ServerOptions, Stop } from "./index.js";
import { Runs } from "./runs/index.js";
import { LocalRunner } from "./runs/local.js";
import { Threads } from "./runs/threads.js";
import { Schedules } from "./triggers/schedules.js";
import { isReplicated, takeLease } from "./ownership.js";

/** A server that does all its work itself, and so must be the only one in its folder. */
export function singleServer(options: ServerOptions, { signal, deadline }: Stop): Backend {
  const { store, folder, log } = options;
  const runner = new LocalRunner({ ...options, folder: join(folder, "runs") });
  const [bots, threads] = [new Map<string, Bot>(), new Threads(runner, log)];
  runner.scheduler.events.on("stop", (run) => void threads.postUpdate(run));
  return {
    runner,
    bots,
    threads,
    async open(defer) {
      const lease = await takeLease(store, folder);
      defer(() => lease.release());
      if (await isReplicated(store, folder)) throw new Error(`replicas serve ${folder}, so add --temporal`);
      // A server that could not start has no deadline coming.
      defer(() =>
        Promise.all(
          [runner, ...bots.values()].map((each) => each.close(signal.aborted ? deadline : undefined)),
        ),
      );
      for (const served of options.chatbots) bots.set(served.name, await Bot.open(served, options));
      // Unfinished work is queued before any new request can arrive.
      await runner.recover();
      for (const bot of bots.values()) await bot.recover();
      const schedules = new Schedules(new Runs(runner), options);
      defer(() => schedules.close());
      await schedules.open();
    },
  };
}
