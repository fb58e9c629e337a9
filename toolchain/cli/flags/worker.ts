import type { Command } from "commander";
import type { ToolFlags } from "../../system/tool-flags.js";
import { positive, withToolFlags } from "./shared.js";

export interface WorkerFlags extends ToolFlags {
  readonly temporal: string;
  readonly store?: string;
  readonly concurrency: number;
  readonly image?: string;
}

export function withWorkerFlags(command: Command): Command {
  command
    .argument("<path...>", "program files, or folders of them")
    .requiredOption("--temporal <address>", "the Temporal server, such as localhost:7233")
    .option("--store <location>", "the folder or s3://BUCKET/PREFIX that all share (default: .spexc/store)")
    .option("--concurrency <n>", "the most model calls and commands here, for each program", positive, 200)
    .option("--image <image>", "the Docker image of the sandbox");
  return withToolFlags(command, "writable");
}
