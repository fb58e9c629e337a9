import type { Command } from "commander";
import { eraseCommand } from "../erase.js";
import { pruneCommand } from "../prune.js";
import { storeAt } from "../run-place.js";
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
  const store = await storeAt(this.opts<{ store?: string }>().store);
  await SUBCOMMANDS[this.name()]?.(store, ...given);
}

export default runsCommand;
