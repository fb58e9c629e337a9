import { parseArgs, type ParseArgsConfig } from "node:util";
import { messageOf, numberIn, type Overrides } from "../../core/index.js";
import { UsageError } from "../exit.js";

/** `value` names a flag's argument in the help. A flag with no `help` is not listed. */
export const FLAGS = {
  param: { type: "string", multiple: true, value: "NAME=VALUE", help: "set an input" },
  params: { type: "string", value: "FILE", help: "set inputs from a JSON or YAML file" },
  model: {
    type: "string",
    value: "MODEL",
    help: "use this model in every step; with a,b, b is the fallback",
  },
  temperature: { type: "string", value: "T", help: "use this temperature in every step" },
  "max-tokens-per-step": { type: "string", value: "N", help: "override the setting of that name" },
  "max-tool-calls-per-step": { type: "string", value: "N", help: "override the setting of that name" },
  json: { type: "boolean", help: "print one line of JSON: status, result, usage and runDir" },
  "run-dir": { type: "string", value: "DIR", help: "keep the journal and the workspace here" },
  store: { type: "string", value: "STORE", help: "keep runs in a folder, postgres://… or s3://…" },
  resume: { type: "boolean", help: "continue the run in --run-dir, or else the latest" },
  "retry-failed": { type: "boolean", help: "with --resume: run the failed items of a loop again" },
  answer: {
    type: "string",
    multiple: true,
    value: "ID=TEXT",
    help: "with --resume: answer a waiting question",
  },
  replay: {
    type: "string",
    value: "DIR",
    help: "start a new run that reuses this run's results",
  },
  "replay-steps": { type: "string", value: "N", help: "take only the first N steps from it, as recorded" },
  offline: { type: "boolean", help: "fail rather than call a model or a tool" },
  "budget-usd": { type: "string", value: "N", help: "pause once the run has cost this many dollars" },
  "budget-tokens": { type: "string", value: "N", help: "pause once it has used this many tokens" },
  "budget-calls": { type: "string", value: "N", help: "pause before it makes more model calls than this" },
  "budget-time": {
    type: "string",
    value: "TIME",
    help: "pause after this long: seconds, or 5m or 1h",
  },
  "workspace-dir": { type: "string", value: "DIR", help: "use this folder as the workspace" },
  replies: { type: "string", value: "FILE", help: "use the replies in this file instead of a model" },
  concurrency: { type: "string", value: "N", help: "limit the model calls in flight" },
  batch: { type: "boolean", help: "send model calls in batches, at half the price" },
  "no-wait": { type: "boolean", help: "pause while a batch is under way" },
  sandbox: { type: "string", value: "KIND", help: "where tools run: docker, bubblewrap or none" },
  image: { type: "string", value: "IMAGE", help: "the Docker image of the sandbox" },
  mount: {
    type: "string",
    multiple: true,
    value: "PATH[:NAME][:rw]",
    help: "show a file or folder at /workspace/NAME, read-only unless :rw",
  },
  "allow-host": {
    type: "string",
    multiple: true,
    value: "HOST[:PORT]",
    help: "let fetching and the browser reach this private host",
  },
  "allow-network": { type: "boolean", help: "let code in the sandbox reach the network" },
  help: { type: "boolean", short: "h", help: "show this help" },
  /** The YAML file, when `spexc run` starts the bundle. */
  source: { type: "string" },
  // AgentSPEX's flags, which original-flags.ts reads.
  "checkpoint-path": { type: "string" },
  "trace-path": { type: "string" },
  "plan-revision-max-steps": { type: "string" },
  "workflow-file": { type: "string" },
  "mcp-url": { type: "string" },
  "mcp-timeout": { type: "string" },
  mode: { type: "string" },
  "no-dashboard": { type: "boolean" },
} as const;

/** AgentSPEX's names for flags. It also writes `_` for `-`. */
const SYNONYMS: Readonly<Record<string, string>> = {
  "--output-dir": "--run-dir",
  "--replay-trace": "--replay",
};

type Options = NonNullable<ParseArgsConfig["options"]>;
type Values<Table extends Options> = ReturnType<typeof parseArgs<{ options: Table }>>["values"];
export type Flags = Values<typeof FLAGS>;

export function parseFlags(given: readonly string[]): Flags {
  return parseWith(FLAGS, given);
}

export function parseWith<Table extends Options>(options: Table, given: readonly string[]): Values<Table> {
  const respell = (name: string): string => SYNONYMS[name.replaceAll("_", "-")] ?? name.replaceAll("_", "-");
  try {
    const args = given.map((argument) => argument.replace(/^--[\w-]+(?==|$)/, respell));
    return parseArgs({ args, options }).values;
  } catch (error) {
    throw new UsageError(`${messageOf(error).split(/\.\s/)[0]}. See --help.`);
  }
}

export function overridesIn(flags: Flags): Overrides {
  return onlyGiven({
    model: flags.model,
    batch: flags.batch || undefined,
    temperature: numberFlag(flags, "temperature", 0),
    maxTokensPerStep: numberFlag(flags, "max-tokens-per-step", 1),
    maxToolCallsPerStep: numberFlag(flags, "max-tool-calls-per-step", 0),
  });
}

/** A flag that is left out must not replace what the program or the journal says. */
export function onlyGiven<Settings extends object>(settings: Settings): Partial<Settings> {
  const given: Partial<Settings> = { ...settings };
  for (const name in given) if (given[name] === undefined) delete given[name];
  return given;
}

export function numberFlag(flags: Flags, name: keyof Flags, min: number): number | undefined {
  const written = flags[name];
  if (typeof written !== "string") return undefined;
  const value = numberIn(written);
  if (value === undefined || value < min)
    throw new UsageError(`--${name} must be a number of at least ${min}, but it is "${written}"`);
  return value;
}

export function wholeFlag(flags: Flags, name: keyof Flags, min: number): number | undefined {
  const value = numberFlag(flags, name, min);
  if (value !== undefined && !Number.isInteger(value))
    throw new UsageError(`--${name} must be a whole number, but it is ${value}`);
  return value;
}

export function choiceFlag<Given, const Choice extends string>(
  flags: Given,
  name: keyof Given & string,
  choices: readonly Choice[],
): Choice | undefined {
  const choice = choices.find((each) => each === flags[name]);
  if (flags[name] !== undefined && choice === undefined)
    throw new UsageError(`--${name} must be one of ${choices.join(", ")}`);
  return choice;
}
