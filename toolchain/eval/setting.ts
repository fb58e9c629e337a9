import { mkdirSync, readFileSync } from "node:fs";
import { join, parse } from "node:path";
import { fieldIn } from "../../compiler/3-ir/types.js";
import type { CheckedProgram } from "../../compiler/project.js";
import { type Budget, type Environment, type Workflow } from "../../runtime/core/index.js";
import { overridesIn, type Flags } from "../../runtime/hosts/cli/flags.js";
import { optionsIn } from "../../runtime/hosts/cli/run-flags.js";
import { UsageError } from "../../runtime/hosts/exit.js";
import { checkModels, preflight } from "../../runtime/hosts/run/preflight.js";
import { environmentOf } from "../../runtime/hosts/run/variables.js";
import { loadEnv } from "../../runtime/hosts/setup/environment.js";
import { readScript } from "../../runtime/hosts/setup/model.js";
import { shortHash } from "../../runtime/journal/hash.js";
import { Secrets } from "../../runtime/journal/secrets.js";
import type { Model, Target } from "../../runtime/model/model.js";
import { baseUrl } from "../../runtime/model/protocols/openai/access.js";
import { routeFor } from "../../runtime/model/route.js";
import { servedModel } from "../../runtime/model/served.js";
import { realPathOf } from "../../runtime/sandbox/mounts.js";
import { loadProgram } from "../system/load.js";
import { accessFor, type Access } from "./access.js";
import { armsOf, type Arm } from "./arms.js";
import { modelSettingsOf, type Original } from "./baselines.js";
import { readDataSet, type DataSet } from "./data/index.js";
import type { EvalFlags } from "./flags.js";
import { formerHashOf } from "./former-runs.js";
import { Runner } from "./runner.js";
import { Commands } from "./scorers/command.js";
import { judgeWorkflow } from "./scorers/judge.js";

/** All that an evaluation's trials share. */
export interface Setting {
  readonly name: string;
  readonly folder: string;
  /** The program's hash in the runs that spexc 0.1.0 left in the folder. */
  readonly formerHash?: string;
  readonly data: DataSet;
  readonly arms: readonly Arm[];
  readonly runner: Runner;
  readonly judge: Workflow;
  readonly judgeModel: string;
  readonly commands: Commands;
  readonly environment: Environment;
  readonly secrets: Secrets;
  readonly signal: AbortSignal;
  /** The server that answers for a model. One name may stand for another model at another address. */
  addressOf(target: Target): string;
  /** A hash of the scripted replies, if there are any. */
  readonly script?: string;
  readonly access: Access;
}

export interface Request {
  readonly file: string;
  readonly program: CheckedProgram;
  readonly paths: readonly string[];
  readonly flags: EvalFlags;
}

/** Throws for whatever can be known to be wrong before the first call: a row, a key, a price, a scorer's sandbox. */
export async function prepareSetting(
  request: Request,
  say: (message: string) => void,
  signal: AbortSignal,
): Promise<Setting> {
  const { file, program, paths, flags } = request;
  const { analysis } = program;
  const folder = flags.out ?? join(".spexc", "evals", parse(file).name);
  const runFlags = asRunFlags(flags);
  const loaded = await loadProgram(program);
  const { definition } = loaded.workflow;
  const data = await readDataSet(
    paths,
    { file, definition, parameters: analysis.program.entry.parameters },
    flags,
    say,
  );
  const uses = (kind: string): boolean => data.items.some(({ scorer }) => scorer.kind === kind);
  if (flags.judgeModel !== undefined && !uses("judge"))
    throw new UsageError("--judge-model is for --scorer judge");
  if (flags.scorerMount && !uses("command")) throw new UsageError("--scorer-mount is for --scorer command");

  const env = loadEnv(file, "");
  const secrets = new Secrets(env, definition.keys);
  const environment = environmentOf(env);
  const original: Original = { analysis, definition, environment, field: flags.field?.split(".") ?? [] };
  checkField(original);
  const arms = armsOf(loaded, original, overridesIn(runFlags), flags);
  const judging = flags.judgeModel === undefined ? modelSettingsOf(original) : { model: flags.judgeModel };
  const judge = judgeWorkflow(judging);
  const { replies, retryFailed, repeatTools } = flags;
  const model = replies === undefined ? servedModel(env) : await readScript(replies);
  const { budget = {} } = await optionsIn(runFlags);
  for (const arm of arms) checkArm(arm, data, environment, model, budget);
  if (uses("judge")) checkModels({ models: [judging] }, model, undefined, budget);

  const notify = (message: string): void => say(secrets.mask(message));
  const access = accessFor(loaded, flags, {
    file,
    folder,
    answerPaths: data.answerPaths,
    env,
    environment,
    notify,
  });
  const commands = new Commands(flags.sandbox, { ...access.forCommands, env }, signal);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (uses("command")) await commands.checkReady(realPathOf(join(folder, "runs")), data.items[0]?.image);

  const { privatePaths } = access;
  const options = { model, budget, signal, replies, privatePaths, retryFailed, repeatTools, notify };
  return {
    name: definition.name,
    folder,
    data,
    arms,
    runner: new Runner({ ...options, env: (runId) => loadEnv(file, runId) }),
    judge,
    judgeModel: judging.model,
    commands,
    environment,
    secrets,
    signal,
    addressOf: (target) => baseUrl(routeFor(target, env)),
    formerHash: await formerHashOf(loaded.hash, folder),
    script: replies === undefined ? undefined : shortHash(readFileSync(replies)),
    access,
  };
}

/** The flags that mean the same as a bundle's, so that the same code reads them. */
function asRunFlags(flags: EvalFlags): Flags {
  return {
    temperature: flags.temperature,
    "budget-usd": flags.budgetUsd,
    "budget-tokens": flags.budgetTokens,
    "budget-calls": flags.budgetCalls,
  };
}

function checkArm(
  arm: Arm,
  { items: [first] }: DataSet,
  environment: Environment,
  model: Model,
  budget: Budget,
): void {
  const needs = preflight(arm.workflow.definition, first ? arm.inputsFor(first) : {}, environment);
  checkModels(needs, model, arm.overrides.model, budget);
}

function checkField({ analysis, field }: Original): void {
  let type = analysis.program.entry.returns?.type;
  for (const name of field) {
    if (!type || type.kind === "any") return;
    type = fieldIn(type, name)?.type;
    if (!type) throw new UsageError(`--field: the workflow's result has no field \`${field.join(".")}\``);
  }
}
