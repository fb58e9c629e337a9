import { InvalidArgumentError, Option, type Command } from "commander";
import type { Grant } from "../../../runtime/hosts/server/tokens.js";
import { ageIn } from "../../../runtime/hosts/retention/age.js";
import type { RunFlags } from "../../system/run-flags.js";
import { positive, repeated, upTo, withToolFlags } from "./shared.js";

export const DATA_DIR = ".spexc/server";
/** A replica runs nothing, and its queue is Temporal's. */
const NOT_OF_REPLICAS =
  "mcp maxRuns maxQueued model method turnTimeout replies concurrency budgetUsd budgetTokens budgetCalls budgetTime sandbox mount allowHost allowNetwork";

export interface ServeFlags extends RunFlags {
  readonly host: string;
  readonly port: number;
  readonly allowOrigin?: string[];
  readonly token?: Grant[];
  readonly mcp?: boolean;
  readonly discord?: string;
  readonly store?: string;
  readonly keep?: number;
  readonly dataDir: string;
  readonly maxRuns: number;
  readonly maxQueued: number;
  readonly maxTurns: number;
  readonly turnTimeout?: number;
  readonly method?: string;
  readonly maxBody?: number;
  readonly model?: string;
}

export function withServeFlags(command: Command): Command {
  const mcp = new Option(
    "--mcp",
    "offer the workflows as MCP tools on standard input and output, with no port",
  );
  command
    .argument("<path...>", "program files, or folders of them")
    .option("--host <address>", "where to listen; any but loopback needs SPEXC_TOKEN", "127.0.0.1")
    .option("--port <n>", "0 takes any free one", upTo(65_535), 5001)
    .option("--allow-origin <origin>", "let pages of this site call the server", origins)
    .option("--token <variable=programs>", "limit the token in this variable to these programs", grants)
    .addOption(mcp.conflicts(["host", "port", "allowOrigin", "token", "store", "keep", "discord"]))
    .option("--discord <program>", "pass the Discord bot's messages to this program")
    .option("--data-dir <folder>", "keep runs and conversations here", DATA_DIR)
    .option("--store <location>", "keep that folder in postgres://USER@HOST/DATABASE or s3://BUCKET/PREFIX")
    .option(
      "--keep <age>",
      "remove finished runs and idle conversations after this long, such as 30d",
      (text) => ageIn(text, "--keep"),
    )
    .addOption(
      new Option(
        "--temporal <address>",
        "be one of many replicas, and leave the runs and their flags to `spexc worker`",
      ).conflicts(NOT_OF_REPLICAS.split(" ")),
    )
    .optionsGroup("Limits:")
    .option("--max-runs <n>", "the most runs at a time", positive, 32)
    .option("--max-queued <n>", "the most runs that wait for a place", upTo(Infinity), 1000)
    .option("--max-turns <n>", "the most messages that a chatbot takes at a time", positive, 500)
    .option(
      "--max-body <bytes>",
      "the largest request (default: 1 MiB, or 64 MiB with file inputs)",
      positive,
    );
  withRunFlags(command.optionsGroup("For each run:")).option(
    "--concurrency <n>",
    "the most model calls in flight",
  );
  return withToolFlags(command, "writable");
}

export function withWorkerFlags(command: Command): Command {
  withToolFlags(command, "writable")
    .argument("<path...>", "program files, or folders of them")
    .requiredOption("--temporal <address>", "the Temporal server, such as localhost:7233")
    .option("--store <location>", "the folder, database or bucket that all share (default: .spexc/store)")
    .option("--concurrency <n>", "the most runs and model calls here, for each workflow", positive, 200)
    .option("--image <image>", "the Docker image of the sandbox")
    .optionsGroup("For the runs and turns of `spexc serve --temporal`:")
    .option("--data-dir <folder>", "the server's folder in the store", DATA_DIR)
    .option("--metrics <host:port>", "serve /metrics at this address", address);
  return withRunFlags(command);
}

function withRunFlags(command: Command): Command {
  return command
    .option("--model <model>", "use this model in every step")
    .option("--method <method>", "how chatbots' ensembles choose a reply")
    .option(
      "--turn-timeout <seconds>",
      "how long a chatbot's turn waits for its model (default: 45)",
      positive,
    )
    .option("--replies <file>", "answer from this file in place of a model")
    .option("--budget-usd <n>", "pause once it has cost this many dollars")
    .option("--budget-tokens <n>", "pause once it has used this many tokens")
    .option("--budget-calls <n>", "pause before it makes more model calls than this")
    .option("--budget-time <time>", "pause after this long: seconds, or such as 5m or 1h");
}

function address(text: string): { host: string; port: number } {
  const [, host, port] = /^\[?(.+?)\]?:(\d+)$/.exec(text) ?? [];
  if (host === undefined || port === undefined)
    throw new InvalidArgumentError("It must be such as 0.0.0.0:9464.");
  return { host, port: upTo(65_535)(port) };
}

function origins(text: string, earlier?: string[]): string[] {
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol) || url.pathname !== "/" || url.host.includes("*"))
    throw new InvalidArgumentError("It must name one site, such as https://shop.example.");
  return repeated(url.origin, earlier);
}

/** The ending keeps a token itself off the command line, and has its variable masked as a secret. */
function grants(text: string, earlier: Grant[] = []): Grant[] {
  const [, variable, programs] = /^([A-Z][A-Z\d_]*_TOKEN)=(.+)$/.exec(text) ?? [];
  if (variable === undefined || programs === undefined)
    throw new InvalidArgumentError(
      "It must name a variable that ends in _TOKEN, and programs, such as CRM_TOKEN=triage,support.",
    );
  return [...earlier, [variable, programs.split(",").map((name) => name.trim())]];
}
