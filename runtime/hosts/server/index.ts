/** The host behind `spexc serve`. */

import { once } from "node:events";
import { join } from "node:path";
import { messageOf } from "../../core/index.js";
import type { Stopper } from "../stopper.js";
import { createApp } from "./app.js";
import type { BotOptions } from "./chat/bot.js";
import { listenToDiscord } from "./connectors/discord.js";
import type { Access } from "./guard.js";
import { listen } from "./listen.js";
import type { Metrics } from "./metrics.js";
import { keepSweeping } from "./retention.js";
import { Runs } from "./runs/index.js";
import { LocalRunner, type LocalOptions } from "./runs/local.js";
import type { Runner } from "./runs/runner.js";
import { inputsFor } from "./runs/threads.js";
import type { Log, ServedChatbot } from "./served.js";
import type { LimitedToken } from "./tokens.js";
import { Deliveries } from "./triggers/deliveries.js";
import { answerUpgrades, type Upgrade, type UpgradeRequest } from "./upgrades.js";
import { recipientOf, type Programs } from "./webhooks.js";

export interface ServerOptions extends LocalOptions, BotOptions {
  readonly chatbots: readonly ServedChatbot[];
  readonly access: Access;
  readonly tokens: readonly LimitedToken[];
  readonly metrics: Metrics;
  readonly port: number;
  /** How long finished runs and idle conversations are kept, in seconds. For ever, if absent. */
  readonly keep?: number;
  readonly maxBodyBytes: number;
  /** The program that Discord's messages go to. */
  readonly discord?: string;
}

export type Stop = Pick<Stopper, "signal" | "deadline">;
type Close = () => unknown;

/** Who advances a server's runs and conversations, and keeps their timers and the schedules: this process, or Temporal. */
export interface Backend extends Omit<Programs, "workflows"> {
  readonly runner: Runner;
  /** Makes it ready for requests. What it defers is called in reverse order when the server stops. */
  open(defer: (close: Close) => void): Promise<void>;
}

/** Serves until the signal fires. What is unfinished then is left to the next server, or to the workers. */
export async function serve(options: ServerOptions, backend: Backend, signal: AbortSignal): Promise<void> {
  const { runner, bots, threads } = backend;
  const runs = new Runs(runner);
  const deliveries = new Deliveries(runs, options);
  const programs = { workflows: options.workflows, bots, threads };
  const closes: Close[] = [];
  let upgrading: Promise<void> | undefined;
  try {
    await backend.open((close) => closes.push(close));
    if (options.discord !== undefined) closes.push(await joinDiscord(programs, options.discord, options.log));
    const app = createApp({ ...options, ...programs, runner, deliveries });
    const { url, close } = await listen(app, { ...options, host: options.access.host });
    closes.push(close);
    options.log(`Listening on ${url}`);
    for (const { name } of options.chatbots)
      options.log(`Talk to ${name} at ${url}/chat/${encodeURIComponent(name)}`);
    upgrading = answerUpgrades(options, (request) => upgrade(runs, bots, request, signal), signal);
    const sweeping = keepSweeping(options, { runs: runner, bots }, signal);
    closes.push(() => sweeping);
    if (!signal.aborted) await once(signal, "abort");
  } finally {
    for (const close of closes.toReversed()) await close();
    await upgrading;
  }
}

/** Serves one MCP client. No later server resumes its runs, since nobody waits for them once the client has gone. */
export async function serveMcp(options: LocalOptions, { signal, deadline }: Stop): Promise<void> {
  const runner = new LocalRunner({ ...options, folder: join(options.folder, "mcp") });
  runner.watchTimers();
  const { serveMcpOnStdio } = await import("./mcp.js");
  if (!signal.aborted) await Promise.race([serveMcpOnStdio(new Runs(runner)), once(signal, "abort")]);
  process.stdin.destroy();
  await runner.close(signal.aborted ? deadline : undefined);
}

async function upgrade(
  runs: Runs,
  bots: Programs["bots"],
  request: UpgradeRequest,
  signal: AbortSignal,
): Promise<Upgrade[]> {
  const upgrades = await runs.upgrade(request, signal);
  for (const bot of bots.values()) upgrades.push(...(await bot.upgrade(request)));
  const unknown = request.ids?.filter((id) => !upgrades.some((each) => each.id === id)) ?? [];
  const reason = "it is neither a run nor a conversation on an earlier program";
  return [
    ...upgrades,
    ...unknown.map((id) => ({ kind: "run" as const, id, program: "this server", reason })),
  ];
}

async function joinDiscord(programs: Programs, name: string, log: Log): Promise<Close> {
  const { env, receive } = recipientOf(programs, name, "discord");
  const served = programs.workflows.get(name);
  // This throws if no message could start the workflow.
  if (served) inputsFor(served, "");
  const warn = (error: unknown): void => log(`warning: a message from Discord is lost: ${messageOf(error)}`);
  const gateway = await listenToDiscord(env, (received) => void receive(received).catch(warn), log);
  return () => gateway.close();
}
