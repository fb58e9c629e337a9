import type { Command } from "commander";
import { loadEnv } from "../../../runtime/hosts/setup/environment.js";
import { localStore } from "../../../runtime/storage/folder.js";
import { openStore } from "../../../runtime/storage/open.js";
import { eraseCommand } from "../erase.js";
import { pruneCommand } from "../prune.js";
import { answerCommand, listCommand, sendCommand, showCommand } from "../runs.js";
import { upgradeCommand } from "../upgrade.js";

/** Each takes the store, and then the arguments and options that it declares. */
const SUBCOMMANDS: Readonly<Record<string, CallableFunction>> = {
  list: listCommand,
  show: showCommand,
  answer: answerCommand,
  send: sendCommand,
  prune: pruneCommand,
  erase: eraseCommand,
  upgrade: upgradeCommand,
};

async function runsCommand(this: Command, ...given: unknown[]): Promise<undefined> {
  const location = this.opts<{ store?: string }>().store;
  const store = location === undefined ? localStore : await openStore(location, { env: loadEnv("", "") });
  await SUBCOMMANDS[this.name()]?.(store, ...given);
}

export default runsCommand;
