import { InvalidArgumentError, Option, type Command } from "commander";
import { SANDBOX_KINDS } from "../../../runtime/sandbox/sandbox.js";

export function repeated(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, text];
}

export function positive(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("It must be a whole number from 1 up.");
  return Number(text);
}

export function wholeNumber(text: string): bigint {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return BigInt(text);
}

export function upTo(max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number${max < Infinity ? ` up to ${max}` : ""}.`);
  };
}

/** For commands that run nothing, but whose findings about untrusted text depend on how a run is started. */
export function withStartFlags(command: Command): Command {
  return command
    .option("--allow-network", "assume that runs are started with this flag")
    .option("--mount <path[:name][:rw]>", "assume that runs are started with this mount", repeated);
}

export function withToolFlags(command: Command, mounts: "read-only" | "writable"): Command {
  const [suffix, remark] = mounts === "writable" ? ["[:rw]", ""] : ["", ", read-only"];
  return command
    .addOption(new Option("--sandbox <kind>", "where tools run").choices(SANDBOX_KINDS))
    .option(`--mount <path[:name]${suffix}>`, `show a file or folder at /workspace/NAME${remark}`, repeated)
    .option("--allow-network", "let code in the sandbox reach the network")
    .option("--allow-host <host[:port]>", "let fetching and the browser reach this private host", repeated);
}
