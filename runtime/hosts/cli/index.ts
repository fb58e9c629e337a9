/** `spexc/runtime/cli`: the host that a bundle starts. */

import { dirname, join, relative, resolve } from "node:path";
import pLimit from "p-limit";
import {
  asMap,
  fromJson,
  messageOf,
  Paused,
  resolve as resolvePart,
  Run,
  show,
  StepFailure,
  toJson,
  ValueError,
  type Environment,
  type Host,
  type Value,
  type Workflow,
} from "../../core/index.js";
import { Journal } from "../../journal/journal.js";
import { EXIT, UsageError } from "../exit.js";
import { journaled } from "../journaled.js";
import { preflight } from "../preflight.js";
import { Answers } from "./answers.js";
import type { Bundle } from "./bundle.js";
import { loadEnv } from "./environment.js";
import { numberFlag, overridesIn, parseFlags, type Flags } from "./flags.js";
import { helpFor } from "./help.js";
import { inputsIn } from "./inputs.js";
import { locate } from "./locate.js";
import { openModel } from "./model-setup.js";
import { printable, Progress, seconds } from "./progress.js";
import { createFolder, defaultFolder, latestFolder, newRunId } from "./run-folder.js";
import { openTools } from "./tool-setup.js";

const DEFAULT_CONCURRENCY = 16;

export async function main(workflow: Workflow, bundle: Bundle): Promise<void> {
  // `locate` reads raw positions, from a stack that is deep enough to reach the emitted code.
  process.setSourceMapsEnabled(false);
  Error.stackTraceLimit = 20;
  try {
    process.exitCode = await start(workflow, bundle, parseFlags(process.argv.slice(2)));
  } catch (error) {
    console.error(`error: ${printable(messageOf(error))}`);
    process.exitCode = error instanceof UsageError ? EXIT.usage : EXIT.failed;
  }
}

async function start(workflow: Workflow, bundle: Bundle, flags: Flags): Promise<number> {
  const { definition } = workflow;
  const program = flags.source ?? relative("", process.argv[1] ?? "");
  const command = flags.source === undefined ? `node ${program}` : `spexc run ${program}`;
  if (flags.help) {
    console.log(helpFor(definition, command));
    return EXIT.done;
  }

  const newId = process.env["AGENTSPEX_RUN_ID"] ?? newRunId(definition.name);
  const runDir = flags["run-dir"] ?? (flags.resume ? latestFolder(definition.name) : defaultFolder(newId));
  const earlier = flags.resume ? await Journal.resume(join(runDir, "journal.jsonl")) : undefined;
  const runId = earlier?.header.runId ?? newId;
  const inputs = {
    ...(earlier && asMap(fromJson(earlier.header.inputs))),
    ...(await inputsIn(flags, definition)),
  };
  const env = loadEnv(program, runId);
  const environment: Environment = {
    optionalEnv: (name) => env[name],
    env(name) {
      const value = env[name];
      if (value === undefined) throw new ValueError(`the environment variable ${name} is not set`);
      return value;
    },
  };
  const overrides = overridesIn(flags);
  const progress = new Progress(process.stderr);
  const model = await openModel(bundle, flags, env, progress);
  preflight(definition, inputs, environment, model, overrides.model);
  const toolbox = openTools(bundle, flags, env, progress, resolve(runDir, "workspace"));
  await toolbox?.checkReady(resolvePart(definition.needs ?? {}, environment).tools ?? []);

  if (!earlier) createFolder(runDir);
  const journal =
    earlier ??
    (await Journal.create(join(runDir, "journal.jsonl"), {
      format: 1,
      workflow: definition.name,
      runId,
      inputs: toJson(inputs),
    }));
  const answers = new Answers(progress);
  const limit = pLimit(Math.floor(numberFlag(flags, "concurrency", 1) ?? DEFAULT_CONCURRENCY));
  const usage = { calls: 0, inputTokens: 0, outputTokens: 0 };
  const host: Host = {
    ...journaled(journal, {
      async model(effect, signal) {
        const reply = await limit(() => model.ask(effect, signal));
        usage.calls += 1;
        usage.inputTokens += reply.usage?.inputTokens ?? 0;
        usage.outputTokens += reply.usage?.outputTokens ?? 0;
        return reply;
      },
      tool: async ({ request }, signal) =>
        (await toolbox?.call(request, signal)) ?? { error: `the tool ${request.name} is not available` },
      toolbox: async () => (await toolbox?.list()) ?? [],
      input: (effect) => answers.ask(effect),
      failure: async () => null,
    }),
    env: (name) => env[name],
    contextWindow: (name) => model.contextWindow(name),
    report: (event) => progress.report(event),
    overrides,
  };

  let status: "done" | "failed" | "paused" = "done";
  let result: Value = null;
  try {
    result = await workflow.checked(Run.on(host), inputs);
  } catch (error) {
    status = error instanceof Paused ? "paused" : "failed";
    const place = error instanceof StepFailure ? locate(error.site, bundle.bundleUrl) : undefined;
    const where =
      place && error instanceof StepFailure
        ? `${place.label}${error.step.id && ` (step ${error.step.id})`} failed at ${join(dirname(flags.source ?? ""), place.file)}:${place.line}: `
        : "";
    progress.say(`${status === "paused" ? "paused" : "error"}: ${where}${messageOf(error)}`);
    progress.say(`To continue: ${command} --resume --run-dir ${runDir}`);
  }
  answers.close();
  await Promise.all([toolbox?.close(), journal.close()]);
  progress.close();
  progress.say(
    `${usage.calls} model calls, ${usage.inputTokens + usage.outputTokens} tokens, ${seconds(performance.now())}. Run folder: ${runDir}`,
  );
  if (flags.json) console.log(toJson({ status, result, usage, runDir }, { ensureAscii: false }));
  else if (status === "done") {
    const text =
      typeof result === "string" ? show(result) : toJson(result, { indent: 2, ensureAscii: false });
    console.log(process.stdout.isTTY ? printable(text) : text);
  }
  return EXIT[status];
}
